from dataclasses import replace


def press(app, label):
    app = next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def said(app):
    return " ".join(element.value for kind in (app.success, app.warning, app.error, app.info) for element in kind)


def test_a_sensitivity_analysis_enters_the_plan_only_with_its_answer(open_page, imputed):
    app = open_page("sensitivity", imputed)
    app.text_input[0].set_value("a lot").run()
    assert "Give δ as numbers" in said(press(app, "Run"))
    assert app.session_state.visitor.study.plan.sensitivity is None

    app.text_input[0].set_value("-1, 1")
    app.selectbox[1].set_value("arm == 'active'").run()
    study = press(app, "Run").session_state.visitor.study
    expected = imputed.result.sensitivity("dose", deltas=[-1, 1], where="arm == 'active'", workers=1)
    assert study.current_sensitivity.table.equals(expected.table)
    assert not study.is_out_of_date

    app.selectbox("followed").set_value("mean of dose").run()
    assert app.session_state.visitor.study.current_sensitivity.term == "mean of dose"
    rerun = replace(study, result=study.result.extended(4, 20, workers=1), settings=replace(study.settings, m=4))
    assert "Out of date" in said(open_page("sensitivity", rerun))


def test_a_sign_off_needs_a_name_and_goes_out_of_date(open_page, imputed):
    app = open_page("review", imputed)
    app.selectbox("Item").set_value("variable dose").run()
    assert press(app, "Accept").session_state.visitor.study.comments == ()
    app.text_input("author").set_value("Supervisor")
    study = press(app, "Accept").session_state.visitor.study
    assert "1 accepted" in said(app)
    changed = replace(study, plan=study.plan.decided("dose", model="flexible"))
    assert "1 out of date" in said(open_page("review", changed))


def test_every_part_of_the_review_page_draws(open_page, planned, imputed):
    kept = replace(imputed, plan=imputed.plan.decided("dose", model="flexible"), kept={"First": imputed.result})
    for study, expected in ((planned, ["same decisions"]), (kept, ["now Flexible", "3 imputations", "Median"])):
        app, shown = open_page("review", study), ""
        for tab in [tab.label for tab in app.tabs]:
            app.session_state["review tab"] = tab
            assert not app.run().exception
            shown += " ".join(str(element.value) for element in (*app.markdown, *app.code, *app.text))
            shown += " ".join(table.value.to_string() for table in app.dataframe)
        assert all(words in shown for words in expected)
