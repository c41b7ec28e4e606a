"""ONNX files as agents. The files here are written without torch."""

import hashlib
import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from koikoi_agents import advise, collect, duel, exact_exploitability, from_policy, load
from koikoi_agents.identity import fingerprint
from koikoi_agents.probabilities import softmax
from koikoi_agents.specs import runs_code
from koikoi_app.cli import main
from koikoi_env import Game, KoiKoiError, ViewBatch

onnx = pytest.importorskip("onnx")
helper = onnx.helper

VIEWS = collect("random", matches=20, seed=0).views
SAMPLE = Path(__file__).parents[2] / "samples" / "model-v1.onnx"


def weights(size=533, actions=50):
    return np.random.default_rng(0).normal(size=(size, actions)).astype(np.float32)


def write(path, matrix=None, *, batch="N", names=("observation", "logits"), about=None, **saving):
    """A linear model, whose value is the mean of its logits."""
    matrix = weights() if matrix is None else matrix
    kind = helper.np_dtype_to_tensor_dtype(matrix.dtype)
    nodes = [
        helper.make_node("MatMul", [names[0], "matrix"], [names[1]]),
        helper.make_node("ReduceMean", [names[1]], ["value"], axes=[1]),
    ]
    graph = helper.make_graph(
        nodes,
        "linear",
        [helper.make_tensor_value_info(names[0], kind, [batch, len(matrix)])],
        [helper.make_tensor_value_info(name, kind, None) for name in (names[1], "value")],
        [onnx.numpy_helper.from_array(matrix, "matrix")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {} if about is None else {"koikoi": json.dumps(about)})
    onnx.save(model, path, **saving)
    return path


@pytest.mark.parametrize("scale", [1, 2**-30])
@pytest.mark.parametrize("inputs", [VIEWS.observe()[0], VIEWS.information_tensors()])
def test_it_takes_the_best_legal_move_by_either_observation(tmp_path, inputs, scale):
    matrix = weights(inputs.shape[1]) * np.float32(scale)
    write(tmp_path / "model.onnx", matrix)
    agent = pickle.loads(pickle.dumps(load(tmp_path)))
    best = np.where(VIEWS.action_masks(), inputs @ matrix, -np.inf).argmax(1)
    assert [agent.act(view) for view in VIEWS] == best.tolist()
    assert (agent.policy(VIEWS) == np.eye(50)[best]).all()
    assert np.allclose(agent.value(VIEWS), (inputs @ matrix).mean(1), atol=1e-5 * scale)
    assert agent.policy(VIEWS[:0]).shape == (0, 50)
    assert not runs_code(tmp_path)


def test_the_file_or_the_spec_says_whether_it_samples(tmp_path):
    best = write(tmp_path / "best.onnx")
    sampling = write(tmp_path / "sampling.ONNX", about={"version": 1, "sample": True})
    chances = softmax(np.where(VIEWS.action_masks(), VIEWS.observe()[0] @ weights(), -np.inf))
    for spec in sampling, f"{best}:sample=true":
        assert np.allclose(load(spec).policy(VIEWS), chances, atol=1e-4)
        assert (load(spec).act_batch(VIEWS, np.arange(len(VIEWS))) != chances.argmax(1)).any()
    assert (load(f"{sampling}:sample=false").policy(VIEWS) == load(best).policy(VIEWS)).all()


def test_weights_beside_the_file_count_in_its_identity(tmp_path):
    whole = write(tmp_path / "whole.onnx")
    assert (
        fingerprint(load(whole).files(VIEWS.rules))
        == hashlib.sha256(whole.read_bytes()).hexdigest()
    )
    split = write(tmp_path / "a.onnx", save_as_external_data=True, location="a.onnx.data")
    assert (load(split).policy(VIEWS) == load(whole).policy(VIEWS)).all()
    before = fingerprint(load(split).files(VIEWS.rules))
    (tmp_path / "a.onnx.data").write_bytes((-weights()).tobytes())
    assert fingerprint(load(split).files(VIEWS.rules)) != before
    assert (load(split).policy(VIEWS) != load(whole).policy(VIEWS)).any()


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("location", ["w.data", "../w.data", "{}/w.data"])
def test_weights_come_from_the_files_own_folder_alone(tmp_path, monkeypatch, location, sparse):
    monkeypatch.chdir(tmp_path)
    Path("w.data").write_bytes(weights().tobytes())
    Path("inner").mkdir()
    model = onnx.load(whole := write(tmp_path / "whole.onnx"))
    tensor = model.graph.initializer[0]
    onnx.external_data_helper.set_external_data(tensor, location.format(tmp_path))
    tensor.ClearField("raw_data")
    if sparse:
        tensor.dims[:] = [533 * 50]
        places = onnx.numpy_helper.from_array(np.arange(533 * 50))
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(tensor, places, (533, 50)))
        del model.graph.initializer[:]
    Path("inner/a.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(KoiKoiError, match="cannot read the weights beside"):
        load("inner/a.onnx")
    if location == "w.data":
        Path("w.data").rename("inner/w.data")
        assert (load("inner/a.onnx").policy(VIEWS) == load(whole).policy(VIEWS)).all()


def test_the_tools_take_it(tmp_path):
    spec = str(write(tmp_path / "a.onnx"))
    twin = from_policy(lambda seen, mask: np.where(mask, seen @ weights(), -np.inf).argmax())
    in_workers = duel(spec, "greedy", deals=40, workers=2)
    assert in_workers.points == duel(twin, "greedy", deals=40, workers=1).points
    exploited = (exact_exploitability(agent, rules="tiny").points for agent in (spec, twin))
    assert next(exploited) == pytest.approx(next(exploited))
    assert load(f"{spec}:search=4").act(VIEWS[0]) in VIEWS[0].legal_actions()
    assert advise(spec, VIEWS[0], worlds=100)


def test_the_first_format_plays_without_torch():
    program = (
        "import sys; sys.modules['torch'] = None; import koikoi_agents as agents;"
        f"print(agents.collect({str(SAMPLE)!r}, rules='small', matches=50).chance.min() < 1)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True\n"


def cut_short(path):
    path.write_bytes(write(path).read_bytes()[:5000])


def with_data(change):
    def make(path):
        write(path, save_as_external_data=True, location="a.onnx.data")
        change(path.with_name("a.onnx.data"))

    return make


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b""), "damaged, or is not an ONNX model"),
        (lambda path: path.write_text("version https://git-lfs"), "damaged, or is not an ONNX"),
        (cut_short, "damaged, or is not an ONNX model"),
        (with_data(Path.unlink), "cannot read the weights beside"),
        (with_data(lambda data: data.write_bytes(b"cut")), "cannot read the weights beside"),
        (lambda path: write(path, weights(500)), "shape ('N', 500), not (N, 533)"),
        (lambda path: write(path, weights(actions=48)), "'logits' of shape (7, 48)"),
        (lambda path: write(path, weights().astype(float)), "tensor(double), not as float32"),
        (lambda path: write(path, batch=1), "fixed batch size of 1"),
        (lambda path: write(path, names=("x", "logits")), "named 'observation', and has ['x']"),
        (lambda path: write(path, names=("observation", "y")), "output named 'logits'"),
        (lambda path: write(path, weights() * np.nan), "logits that are NaN"),
        (lambda path: write(path, about={"version": 3}), "newer format"),
        (lambda path: write(path, about=[]), "damaged 'koikoi' metadata"),
    ],
)
def test_a_bad_file_gets_one_line_that_names_the_cause(tmp_path, capfd, make, message):
    make(tmp_path / "a.onnx")
    assert main(["duel", str(tmp_path / "a.onnx"), "random", "--deals", "2", "--workers", "1"]) == 2
    [line] = capfd.readouterr().err.splitlines()
    assert message in line
    assert "a.onnx" in line


def test_without_its_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(KoiKoiError, match=r"needs onnxruntime: pip install 'koikoi\[onnx\]'"):
        load(SAMPLE)


def test_telemetry_is_off_before_anything_can_import_onnxruntime(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    script = (
        "import os, sys, koikoi_agents\n"
        "print('onnxruntime' in sys.modules, os.environ.get('ORT_DISABLE_TELEMETRY'))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"1"]


def test_the_second_format_keeps_its_random_moves():
    agent, view = load(SAMPLE.with_name("model-v2.onnx")), Game(seed=0, dealer=0).view(0)
    policy = agent.policy(ViewBatch.of([view]))[0]
    assert sorted(policy[view.legal_actions()]) == pytest.approx([0.025] * 7 + [0.825])
