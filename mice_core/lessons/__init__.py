"""Ten lessons as data and small functions, with their exercises. `cases` holds the data sets with a trap."""

from mice_core.lessons import compatible, diagnosing, drawing, mistakes
from mice_core.lessons.lesson import Lesson

LESSONS: dict[int, Lesson] = {
    1: drawing.NORMAL_DRAW,
    2: drawing.LOG_SCALE,
    3: drawing.TRUNCATING,
    4: drawing.TWO_PARTS,
    5: diagnosing.SHAPES,
    6: diagnosing.DIAGNOSTICS,
    7: compatible.AUXILIARY,
    8: compatible.QUADRATIC,
    9: compatible.LOGISTIC,
    10: mistakes.MISTAKES,
}

__all__ = ["LESSONS", "Lesson"]
