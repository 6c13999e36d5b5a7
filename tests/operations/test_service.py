from datetime import UTC, datetime, timedelta

import pytest
from operating import alert_receiver, alerting
from support import configure

from newsbayes.operations.problems import open_problems
from newsbayes.operations.service import missed_schedules, note_run, report_outage, report_recovery
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import ServiceRecord, report_url, serving, write_service

HOUR = timedelta(hours=1)


@pytest.fixture
def workspace(tmp_path):
    (found := Workspace(tmp_path / "news")).create()
    return found


def record(workspace, is_stopped=False, **due):
    addresses = {"api_url": "http://desk:4200/api", "reports_url": "http://desk:4200/reports"}
    fields = {"machine": "desk", "is_own_server": True, "reports_port": 4200, **addresses}
    write_service(workspace, ServiceRecord(**fields, due=due, is_stopped=is_stopped))


def kinds(workspace, now):
    return [(problem.kind, problem.subject) for problem in missed_schedules(workspace, now)]


def test_a_schedule_is_missed_until_its_flow_runs(workspace):
    now = datetime.now(UTC)
    assert kinds(workspace, now) == []
    record(workspace, train=[now - 26 * HOUR, now - 2 * HOUR, now + 22 * HOUR], score=[now])
    with serving(workspace):
        [problem] = missed_schedules(workspace, now + HOUR / 6)
        assert (problem.subject, problem.since) == ("train", now - 26 * HOUR)
        assert problem.command.startswith("newsbayes train")
        note_run(workspace, "train")
        assert kinds(workspace, now + HOUR) == [("missed_schedule", "score")]
        note_run(workspace, "score")
        assert kinds(workspace, now + HOUR) == []
        assert kinds(workspace, now + 23 * HOUR) == [("missed_schedule", "train")]


def test_a_dead_service_is_a_problem_at_once_and_a_stopped_one_when_a_run_is_due(workspace):
    now = datetime.now(UTC)
    record(workspace, train=[now + HOUR])
    assert [problem.kind for problem in open_problems(workspace)] == ["dead_service"]
    record(workspace, is_stopped=True, train=[now + HOUR])
    assert kinds(workspace, now) == []
    [problem] = missed_schedules(workspace, now + 2 * HOUR)
    assert problem.command.startswith("newsbayes serve")


def test_a_report_has_an_address_only_while_it_is_served(workspace):
    record(workspace)
    assert report_url(workspace) is None
    with serving(workspace):
        assert report_url(workspace) == "http://desk:4200/reports/index.html"
        assert report_url(workspace, workspace.reports / "一 #.html").endswith(
            "/%E4%B8%80%20%23.html"
        )
        assert report_url(workspace, workspace.manifest_file) is None


def test_each_outage_alerts_once(workspace):
    with alert_receiver() as (url, heard):
        configure(workspace.root, alerting(url))
        for count in (1, 2):
            report_outage(workspace, "http://desk/api")
            report_outage(workspace, "http://desk/api")
            assert len(heard) == count and "http://desk/api" in heard[-1]["message"]
            assert [problem.kind for problem in open_problems(workspace)] == ["server_outage"]
            report_recovery(workspace)
            assert not open_problems(workspace)
