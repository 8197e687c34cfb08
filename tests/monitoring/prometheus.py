"""The shipped rules, run by real Prometheus and promtool."""

import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import yaml

from upsilon.local import conda_program, free_port

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "deploy" / "prometheus"
PACKAGE = "prometheus ==2.34.0"
PROMTOOL = shutil.which("promtool", path=Path(sys.executable).parent) or shutil.which("promtool")
CONFIGURATION = yaml.safe_load((FOLDER / "prometheus.yml").read_text())
RULE_FILES = [str(FOLDER / name) for name in CONFIGURATION["rule_files"]]
ALERTS = {
    rule["alert"]: rule
    for group in yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
    for rule in group["rules"]
}


def promtool(*arguments, input=None, remark=None):
    """It must pass, or else say nothing but the `remark`."""
    if not PROMTOOL:
        pytest.skip("promtool is not on PATH; `make test` fetches it where there is apt")
    done = subprocess.run([PROMTOOL, *arguments], input=input, capture_output=True, text=True)
    assert done.returncode == 0 or done.stderr.strip() == remark, done.stdout + done.stderr


def selector(name, labels):
    return name + "{" + ",".join(f'{label}="{value}"' for label, value in labels.items()) + "}"


def expect(folder, series, step_minutes, minutes, answers):
    """Plays series, in promtool's notation, through the rules. `answers` maps queries to their samples at the end."""
    checks = [
        {
            "expr": query,
            "eval_time": f"{minutes}m",
            "exp_samples": [{"labels": selector("", labels), "value": value} for labels, value in samples],
        }
        for query, samples in answers.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": f"{step_minutes}m", "input_series": inputs, "promql_expr_test": checks}
    groups = [group["name"] for name in RULE_FILES for group in yaml.safe_load(Path(name).read_text())["groups"]]
    file = folder / "rules-test.yml"
    settings = {"rule_files": RULE_FILES, "evaluation_interval": f"{step_minutes}m", "group_eval_order": groups}
    file.write_text(yaml.safe_dump(settings | {"tests": [test]}))
    promtool("test", "rules", file)


def expect_alerts(folder, series, step_minutes, minutes, alerts):
    """These alerts, each given by its labels, must fire at some time, and no others at any."""
    query = f'max by (alertname, ladder, partition) (max_over_time(ALERTS{{alertstate="firing"}}[{minutes + 1}m]))'
    expect(folder, series, step_minutes, minutes, {query: [(labels, 1) for labels in alerts]})


def configure(folder, token, addresses):
    """The shipped configuration, made quick, with each job pointed at its address."""
    (folder / "token").write_text(token)
    jobs = [
        {name: value for name, value in job.items() if name != "dns_sd_configs"}
        | {"static_configs": [{"targets": [addresses[job["job_name"]]]}]}
        | {"authorization": job["authorization"] | {"credentials_file": str(folder / "token")}}
        for job in CONFIGURATION["scrape_configs"]
    ]
    quick = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    file = folder / "prometheus.yml"
    file.write_text(yaml.safe_dump(CONFIGURATION | {"global": quick, "rule_files": RULE_FILES, "scrape_configs": jobs}))
    return file


@contextmanager
def running_prometheus(configuration):
    """Gives a function that answers a query, with nothing until Prometheus is up."""
    address, folder = f"127.0.0.1:{free_port()}", configuration.parent
    command = [
        conda_program(PACKAGE, "prometheus"),
        f"--config.file={configuration}",
        f"--web.listen-address={address}",
    ]
    with (folder / "prometheus.log").open("wb") as log:
        process = subprocess.Popen(command, cwd=folder, stderr=log)
    http = httpx.Client(base_url=f"http://{address}", timeout=30, trust_env=False)

    def query(text):
        assert process.poll() is None, (folder / "prometheus.log").read_text()
        try:
            response = http.get("/api/v1/query", params={"query": text})
        except httpx.ConnectError:
            return []
        if response.status_code == 503:
            return []
        assert response.is_success, f"{text}: {response.text}"
        return [(it["metric"], float(it["value"][1])) for it in response.json()["data"]["result"]]

    try:
        yield query
    finally:
        http.close()
        process.kill()
        process.wait()
