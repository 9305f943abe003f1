from benchmarks.app import serving

NAME = "**Reviewer** <i>"
COMMENT = '</script><img src="x.png"> ![x](/seen.png) "Adjust" for smoking.'


def test_one_saves_another_comments_and_the_first_merges_and_reports(visit, tmp_path):
    with serving(tmp_path / "copies", "--hosted") as server:
        analyst, colleague = visit(server.url), visit(server.url)
        analyst.open("impute")
        analyst.click("Load the example")
        for label, value in (("Imputations", "2"), ("Iterations", "4")):
            analyst.page.get_by_label(label, exact=True).fill(value)
            analyst.page.keyboard.press("Enter")
            analyst.settle()
        analyst.click("Impute")
        analyst.go("Review")
        sent = analyst.download("Study file (holds the data)").rename(tmp_path / "sent.mice")

        colleague.open("data")
        colleague.upload(sent)
        colleague.go("Results")
        assert "pooled over 2 imputations" in colleague.text
        colleague.go("Review")
        colleague.page.get_by_label("Your name").fill(NAME)
        colleague.page.get_by_role("textbox", name="Comment").fill(COMMENT)
        colleague.click("To be changed")
        returned = colleague.download("Study file (holds the data)").rename(tmp_path / "returned.mice")

        assert COMMENT not in analyst.text
        analyst.page.get_by_role("tab", name="A colleague's comments").click()
        analyst.settle()
        analyst.upload(returned)
        assert all(text in analyst.text for text in ("Merged 1 new comment.", NAME, COMMENT))
        report = analyst.download("Report").rename(tmp_path / "report.html")

    page, requests = colleague.page.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri(), wait_until="load")  # the network goes idle before a long page is parsed
    page.wait_for_load_state("networkidle")
    assert requests == [report.as_uri()]
    assert f"{NAME}, to be changed. {COMMENT}" in page.inner_text("body")
    assert page.locator("svg").count() > 10
