import errno

import pytest
from prefect import flow, task

from newsbayes import UserError
from newsbayes.tasks import TASK


@pytest.mark.parametrize(
    ("error", "attempts"),
    [
        (OSError(errno.ESTALE, "Stale file handle"), 3),
        (OSError(f"Stale file handle (os error {errno.ESTALE})"), 3),  # as Polars raises it
        (OSError(errno.ENOSPC, "No space left on device"), 1),
        (UserError("a bad file"), 1),
    ],
)
def test_only_an_error_that_may_pass_is_retried(server, error, attempts):
    tried = []

    def fail():
        tried.append(error)
        raise error

    with pytest.raises(type(error)):
        flow(
            lambda: task(fail, **TASK).with_options(retry_delay_seconds=0.01)(),
            name="failing",
        )()
    assert len(tried) == attempts
