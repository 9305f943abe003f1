"""Break the statistics on purpose, one place at a time in a copy, and see that a test fails each time."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]

# The fault, the file under mice_core, the right code, the wrong code, and the tests that should notice.
MUTATIONS = [
    (
        "No draw of least-squares coefficients",
        "models/solvers.py",
        "self.posterior.mode + sd * self.posterior.deviation(rng), sd",
        "self.posterior.mode, sd",
        "tests/models",
    ),
    (
        "No draw of the residual variance",
        "models/solvers.py",
        "self.squares / rng.chisquare(self.df)",
        "self.squares / self.df",
        "tests/models",
    ),
    (
        "No draw around a Newton mode",
        "models/solvers.py",
        "self.mode if rng is None else self.mode + self.deviation(rng)",
        "self.mode",
        "tests/models",
    ),
    ("No draw of the Box-Cox power", "models/boxcox.py", "profile + noise", "profile", "tests/models"),
    ("No Jacobian", "models/distributions.py", "log_density(t) + log_slope", "log_density(t)", "tests/models"),
    (
        "Least squares in place of the truncated likelihood",
        "models/gaussian.py",
        "is_truncated = _bounds_matter(design, squares, bounds)",
        "is_truncated = False",
        "tests/models",
    ),
    (
        "No likelihood of the outcome",
        "sampler/conditional.py",
        "[likelihood(around, positions) for likelihood in self.likelihoods]",
        "[]",
        "tests/sampler/test_worked_examples.py",
    ),
    (
        "A rejected candidate is kept",
        "sampler/draws.py",
        "np.where(is_accepted[first], candidates[first], np.nan)",
        "candidates[first]",
        "tests/sampler/test_worked_examples.py",
    ),
    (
        "A weighed covariate is fitted on its observed rows",
        "joint/build.py",
        "if self._weighing(name) else first_rows",
        "if False else first_rows",
        "tests/joint",
    ),
    (
        "No 1/m in Rubin's rules",
        "inference/pooling.py",
        "within + (1 + 1 / m) * between",
        "within + between",
        "tests/inference",
    ),
]


def failing_test(file: str, right: str, wrong: str, tests: str) -> str | None:
    with tempfile.TemporaryDirectory() as folder:
        for part in ("mice_core", "tests"):
            shutil.copytree(ROOT / part, Path(folder) / part)
        shutil.copy(ROOT / "pyproject.toml", folder)
        path = Path(folder) / "mice_core" / file
        source = path.read_text()
        if source.count(right) != 1:
            raise SystemExit(f"{file} no longer holds '{right}' once. Update this list.")
        path.write_text(source.replace(right, wrong))
        command = [sys.executable, "-m", "pytest", "-xq", "--tb=no", tests]
        output = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
    return next((line.split()[1] for line in output.splitlines() if line.startswith("FAILED")), None)


def main() -> None:
    print("| Fault | First test to fail |\n|---|---|")
    missed = 0
    for fault, *mutation in MUTATIONS:
        test = failing_test(*mutation)
        missed += test is None
        print(f"| {fault} | {test or 'NONE'} |", flush=True)
    sys.exit(missed)


if __name__ == "__main__":
    main()
