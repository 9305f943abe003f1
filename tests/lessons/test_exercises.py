import math
import re

import pytest

from mice_core.lessons import LESSONS, exercises
from mice_core.lessons.questions import Exercise, Pick

NINE = {name: value for name, value in vars(exercises).items() if isinstance(value, Exercise)}


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("FIRST_MODEL", "Normal"),
        ("LOG_DRAW", 4.482),
        ("LOG_DRAW", 4.48),
        ("CLIPPING", "It heaps values on exactly 10"),
        ("WHICH_PART", "Positive, then zero"),
        ("TELLING_CHECK", "Plot the residuals against a predictor"),
        ("EXTRA_PREDICTOR", "No, if the joint model still implies the analysis"),
        ("ANALYSIS_MEAN", 10),
        ("IMPUTED_PROBABILITY", 0.1724),
        ("IMPUTED_PROBABILITY", 0.17),
        ("WHY_NOT_NORMAL", "X given Y and Z is not normal with a linear mean"),
    ],
)
def test_the_standard_answers_are_marked_right(name, answer):
    assert NINE[name].question().mark(answer).is_right


@pytest.mark.parametrize(
    ("name", "answer", "hint"),
    [
        ("LOG_DRAW", 1.5, "on the log scale"),
        ("LOG_DRAW", 3.32, "the median"),
        ("LOG_DRAW", 3.473, "the mean"),
        ("LOG_DRAW", 3.62, "after leaving"),
        ("LOG_DRAW", 3.633, "variance"),
        ("LOG_DRAW", 99, "undo the logarithm"),
        ("WHICH_PART", "Zero, then positive", "backwards"),
        ("ANALYSIS_MEAN", 8, "dropped Z"),
        ("IMPUTED_PROBABILITY", 0.2083, "the odds"),
        ("IMPUTED_PROBABILITY", 0.2, "Z alone"),
        ("IMPUTED_PROBABILITY", 0.3846, "Y = 1"),
        ("IMPUTED_PROBABILITY", 0.1667, "not the probability"),
        ("IMPUTED_PROBABILITY", 17.24, "percentage"),
    ],
)
def test_a_usual_slip_gets_its_own_hint(name, answer, hint):
    mark = NINE[name].question().mark(answer)
    assert not mark.is_right and hint in mark.remark


def test_all_nine_are_in_the_lessons():
    assert len(NINE) == 9
    assert set(NINE.values()) <= {exercise for lesson in LESSONS.values() for exercise in lesson.exercises}


@pytest.mark.parametrize("name", NINE)
def test_fresh_forms_differ_and_have_one_right_answer(name):
    questions = [NINE[name].question(variant) for variant in range(12)]
    assert all(a.prompt != b.prompt for a, b in zip(questions, questions[1:]))
    for question in questions:
        assert question.mark(question.right).is_right
        if isinstance(question, Pick):
            assert sum(question.mark(option).is_right for option in question.options) == 1


@pytest.mark.parametrize("variant", range(1, 9))
def test_fresh_answers_follow_from_the_numbers_in_the_prompt(variant):
    def posed(exercise):
        question = exercise.question(variant)
        return question.right, [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", question.prompt)]

    right, (mean, sd, z) = posed(exercises.LOG_DRAW)
    assert right == pytest.approx(math.exp(mean + sd * z))
    right, (half, intercept, slope, effect, x) = posed(exercises.ANALYSIS_MEAN)
    assert right == pytest.approx(intercept + (slope + effect * half) * x)
    right, (_, x0, _, x1, _, _, y0, _, y1, _, _, y, z) = posed(exercises.IMPUTED_PROBABILITY)
    prior = x1 if z else x0
    exposed, unexposed = prior * (y1 if y else 1 - y1), (1 - prior) * (y0 if y else 1 - y0)
    assert right == pytest.approx(exposed / (exposed + unexposed))
