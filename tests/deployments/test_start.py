import socket

import pytest
from operating import alert_receiver, alerting
from prefect.settings import PREFECT_API_URL, temporary_settings
from support import cli, configure

from newsbayes import UserError
from newsbayes.deployments import service
from newsbayes.settings import load_settings
from newsbayes.workspace.folder import Workspace
from newsbayes.workspace.service import serving


def test_a_failed_start_alerts_unless_the_workspace_is_served(tmp_path, monkeypatch):
    monkeypatch.setattr(service.signal, "signal", lambda *_: None)
    monkeypatch.setattr(service, "remember_urls", lambda _: None)
    (workspace := Workspace(tmp_path / "news")).create()
    with (
        alert_receiver() as (url, heard),
        socket.create_server(("127.0.0.1", 0)) as taken,
        temporary_settings({PREFECT_API_URL: None}),
    ):
        configure(workspace.root, f"{alerting(url)}[server]\nport = {taken.getsockname()[1]}")
        settings = load_settings(workspace.root)
        with serving(workspace), pytest.raises(UserError):
            service.run_service(workspace, settings)
        assert heard == []
        with pytest.raises(UserError, match="is in use"):
            service.run_service(workspace, settings)
        assert len(heard) == 1 and "is in use" in heard[0]["message"]


def test_a_wrong_setting_at_the_start_alerts(tmp_path):
    (workspace := Workspace(tmp_path / "news")).create()
    with alert_receiver() as (url, heard):
        configure(workspace.root, f"{alerting(url)}[server]\nprot = 4300")
        done = cli("serve", "-w", workspace.root)
    assert done.returncode == 2 and "prot" in done.stderr
    assert len(heard) == 1 and "prot" in heard[0]["message"]
