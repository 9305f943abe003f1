from pathlib import Path

from mice_core.lessons import LESSONS
from mice_core.lessons.cases import CASES

GUIDE = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text(encoding="utf-8")


def test_the_guides_answers_are_the_apps():
    for number, lesson in LESSONS.items():
        answers = [exercise.question().right for exercise in lesson.exercises]
        listed = " | ".join(answer if isinstance(answer, str) else f"{answer:.4g}" for answer in answers)
        assert f"| {number} | {lesson.prediction.right} | {listed} |" in GUIDE
    for case in CASES:
        assert f"| {case.title} | {case.scenario.truth:.4g} |" in GUIDE
