"""Every validity scenario, by name. Mend the cause of a failure, never its scenario."""

from mice_core.simulation.scenario import Scenario
from mice_core.simulation.scenarios import clustered, further, recorded, regressions, shapes

SCENARIOS: dict[str, Scenario] = (
    regressions.SCENARIOS | shapes.SCENARIOS | recorded.SCENARIOS | further.SCENARIOS | clustered.SCENARIOS
)
