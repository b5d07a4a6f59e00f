"""Studies give what the command does."""
import json
import os
import signal
import subprocess
import sys
import threading

import numpy
import pytest

import tutti
from launching import COMMAND, execute

TREE = "fat-tree:k=4,bandwidth=100Gbps"
SLOW = "tutti.predict('alltoall', 'fat-tree:k=16,bandwidth=100Gbps', exact=True, " \
       "max_messages=10**10, placement='random', sizes='1MiB..1GiB'"


def rows_of(*words):
    return json.loads(execute(COMMAND, *words, "--format", "json").stdout)["rows"]


def test_a_ring_takes_what_the_formula_says():
    cluster = {"kind": "switch", "hosts": 8, "bandwidth": "1GB/s", "latency": "1us",
               "host": "ideal"}
    [row] = tutti.predict("allreduce", cluster, algorithms="ring", sizes=8_000_000).rows
    assert row["seconds"] == pytest.approx(14 * 1e-3, rel=0.01)


def test_keywords_are_the_commands_flags():
    results = tutti.predict("broadcast", tutti.Cluster(TREE), set={"host": {"overhead": "1us"}},
                            algorithms=["chain", "knomial:radix=3"], late={3: "50us"},
                            sizes=numpy.array([8, 4096]), ranks_per_host=2, exact=True, root=None)
    words = ["predict", "broadcast", "--cluster", TREE, "--set", "host.overhead=1us",
             "--algorithms", "chain,knomial:radix=3", "--late", "3=50us", "--sizes", "8,4096",
             "--ranks-per-host", 2, "--exact"]
    assert results.rows == rows_of(*words) != []
    assert f"{results}\n" == execute(COMMAND, *words, LC_ALL="C.UTF-8").stdout
    assert tutti.bisection(TREE, method="static", rounds=5).rows == rows_of(
        "bisection", "--cluster", TREE, "--method", "static", "--rounds", 5)


def test_a_scenario_is_a_name_a_path_or_a_dict(tmp_path):
    scenario = {"name": 'Zürich: "a" <b>',
                "cluster": {"kind": "switch", "hosts": 4, "bandwidth": "10Gbps"},
                "studies": [{"collective": "allreduce", "algorithms": ("ring",),
                             "sizes": numpy.array([1024])}]}
    path = tmp_path / "mine.yaml"
    path.write_text("cluster: {kind: switch, hosts: 4, bandwidth: 10Gbps}\n"
                    "studies: [{collective: allreduce, algorithms: ring, sizes: 1KiB}]")
    results = tutti.run(scenario, set={"hosts": 6})
    assert results.rows == tutti.run(path, set={"hosts": 6}).rows
    assert results.rows == rows_of("run", path, "--set", "hosts=6")
    assert "Zürich: &#34;a&#34; &#60;b&#62;" in results._repr_html_()
    assert tutti.run(path, cluster=tutti.Cluster(TREE)).cluster["hosts"] == 16
    assert tutti.run("placement", set={"spines": 8}).rows == rows_of(
        "run", "placement", "--set", "spines=8")


def test_results_become_tables_and_charts(tmp_path):
    results = tutti.predict("allgather", TREE, sizes="1KiB..1MiB", report=tmp_path / "a.html")
    assert list(results.to_pandas()["seconds"]) == [row["seconds"] for row in results.rows]
    assert "<svg" in results._repr_html_() and "<html" not in results._repr_html_()
    assert "<svg" in (tmp_path / "a.html").read_text()


def test_a_cluster_describes_itself(tmp_path):
    cluster = tutti.Cluster(TREE, set={"k": 6})
    assert (cluster.hosts, cluster.switches) == (6**3 // 4, 5 * 6**2 // 4)
    path = tmp_path / "tree.yaml"
    path.write_text(cluster.export())
    assert tutti.Cluster(path).facts().rows == rows_of("cluster", "--cluster", path)
    with pytest.raises(tutti.InputError, match="the file is an input"):
        tutti.predict("barrier", path, report=path)


def test_an_audit_names_a_slow_cable():
    assert tutti.audit(TREE).rows == []
    [row] = tutti.audit(TREE, set={"degrade": "host3:25%"}).rows
    assert (row["finding"], row["cost"]) == ("slow-cable", 0.75) and "host3" in row["where"]


def test_a_schedule_is_written_and_read_back(tmp_path):
    path = tmp_path / "written.xml"
    [row] = tutti.schedule("allgather", TREE, ranks=4, algorithms="ring", output=path).rows
    assert (row["chosen"], row["chunks"]) == ("ring", 4)
    assert tutti.verify(schedule=str(path), algorithms="written", counts=1).passed


def test_a_schedule_is_the_commands_and_keeps_its_time(tmp_path):
    cluster = "switch:hosts=4,bandwidth=100Gbps"
    fault = "degrade=host1:25%"
    ours, theirs = tmp_path / "from-python.xml", tmp_path / "from-command.xml"
    [row] = tutti.schedule("allreduce", cluster, set=fault, algorithms="forest", sizes="8MiB",
                           output=str(ours)).rows
    execute(COMMAND, "schedule", "allreduce", "--cluster", cluster, "--set", fault,
            "--algorithms", "forest", "--sizes", "8MiB", "--output", str(theirs))
    assert ours.read_text() == theirs.read_text()
    assert (row["ranks"], row["bytes"]) == (4, 8 << 20)
    back, own = tutti.predict("allreduce", cluster, set=fault, sizes="8MiB", schedule=ours,
                              algorithms="from-python,forest").rows
    assert back["seconds"] == pytest.approx(row["seconds"], rel=0.01)
    assert back["seconds"] == pytest.approx(own["seconds"], rel=0.1)


@pytest.mark.parametrize("collective, flags, message", [
    ("broadcast", {}, "not for broadcast"),
    ("allgather", {"algorithms": "rign"}, "rign"),
    ("allgather", {"sizes": "1MiB,2MiB"}, "size"),
    ("allgather", {"ranks": 1}, "2 to 1024 ranks")])
def test_a_refused_schedule_leaves_the_file_alone(tmp_path, collective, flags, message):
    path = tmp_path / "kept.xml"
    path.write_text("as it was")
    with pytest.raises(tutti.InputError, match=message):
        tutti.schedule(collective, TREE, output=path, **flags)
    assert path.read_text() == "as it was"


def test_a_schedule_needs_a_folder_to_go_to(tmp_path):
    with pytest.raises(tutti.InputError, match="missing"):
        tutti.schedule("allgather", TREE, ranks=4, output=tmp_path / "missing" / "ring.xml")


def test_verify_proves_and_refutes(tmp_path):
    assert tutti.verify("allreduce", algorithms="ring", ranks=range(1, 5)).passed
    wrong = tmp_path / "idle.xml"
    wrong.write_text('<algo name="idle" proto="Simple" nchannels="1" nchunksperloop="1" ngpus="2" '
                     'coll="allreduce" inplace="1">' + "".join(
                         f'<gpu id="{i}" i_chunks="1" o_chunks="0" s_chunks="0"/>'
                         for i in range(2)) + "</algo>")
    results = tutti.verify(schedule=wrong, algorithms="idle", ranks=2)
    assert not results.passed and results.rows[0]["verdict"] == "failed"


def test_a_changed_schedule_does_not_get_its_old_verdict(tmp_path):
    def write(receive):
        path.write_text(
            '<algo name="swap" proto="Simple" nchannels="1" nchunksperloop="1" ngpus="2" '
            'coll="allreduce" inplace="1">' + "".join(
                f'<gpu id="{i}" i_chunks="1" o_chunks="0" s_chunks="1">'
                f'<tb id="0" send="{1 - i}" recv="{1 - i}" chan="0">' + "".join(
                    f'<step s="{s}" type="{kind}" srcbuf="i" srcoff="0" dstbuf="i" dstoff="0" '
                    'cnt="1" depid="-1" deps="-1" hasdep="0"/>'
                    for s, kind in enumerate([["s", "r"], [receive, "s"]][i])) + "</tb></gpu>"
                for i in range(2)) + "</algo>")

    path = tmp_path / "swap.xml"
    write("rrc")
    for _ in range(2):
        assert tutti.verify(schedule=path, algorithms="swap", ranks=2).passed
    write("r")
    with pytest.raises(tutti.InputError, match="swap.xml.*has changed"):
        tutti.verify(schedule=path, algorithms="swap", ranks=2)


@pytest.mark.parametrize("flag, value", [("sizes", "3x"), ("op", "summ"), ("ranks", 999),
                                         ("set", "bandwidth=100"), ("type", "float33")])
def test_errors_have_the_commands_messages(flag, value):
    with pytest.raises(tutti.InputError) as error:
        tutti.predict("allreduce", TREE, **{flag: value})
    command = execute(COMMAND, "predict", "allreduce", "--cluster", TREE, f"--{flag}", value)
    assert command.stderr == f"tutti: {error.value}\n"


def test_a_misspelt_keyword_is_named():
    with pytest.raises(ValueError, match="did you mean 'sizes'"):
        tutti.predict("allreduce", TREE, size=8)


def test_a_long_study_reports_and_lets_other_threads_run():
    beats = []
    stop = threading.Event()

    def beat():
        while not stop.wait(0.001):
            beats.append(None)

    reports = []

    def watch(task, finished, total, share):
        reports.append((task, len(beats)))
        if len(reports) == 6:
            raise LookupError("enough")

    threading.Thread(target=beat).start()
    try:
        with pytest.raises(LookupError, match="enough"):
            eval(SLOW + ", progress=watch)", {"tutti": tutti, "watch": watch})
    finally:
        stop.set()
    assert reports[0][0] == "alltoall"
    assert reports[-1][1] - reports[0][1] > 20
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)


def test_ctrl_c_stops_a_study_that_shows_its_progress():
    process = subprocess.Popen([sys.executable, "-c", f"import tutti; {SLOW})"], text=True,
                               stderr=subprocess.PIPE)
    try:
        assert process.stderr.readline().startswith("tutti: alltoall: ")
        process.send_signal(signal.SIGINT)
        assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
    finally:
        process.kill()


def test_the_package_needs_neither_simgrid_nor_pandas_to_run_a_job():
    job = execute(sys.executable, "-c", "import sys, tutti; tutti.connect().barrier();"
                  "print('simgrid' in open('/proc/self/maps').read(),"
                  " {'pandas', 'torch', 'numpy'} & set(sys.modules))")
    assert job.stdout == "False set()\n", job.stderr
