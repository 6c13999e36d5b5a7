"""Some files, or a share of a large one, into rows that wait to be stored."""

from collections.abc import Sequence

from prefect import task

from newsbayes.intake import portions as step
from newsbayes.intake.portions import Bench, Portion, Staged
from newsbayes.tasks import TASK


@task(task_run_name="parse {portion.name}", **TASK)
def parse(portion: Portion, bench: Bench) -> Staged | None:
    return step.read(portion, bench)


def read_all(portions: Sequence[Portion], bench: Bench) -> list[Staged | None]:
    return parse.map(portions, bench).result()
