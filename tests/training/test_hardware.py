"""GPUs and processors, imitated."""

from types import SimpleNamespace

import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from koikoi_agents.network.weights import Weights
from koikoi_env import KoiKoiError
from koikoi_training import train
from koikoi_training.learner import hardware
from koikoi_training.learner.card_scoring import TorchModel
from koikoi_training.learner.processes import Processes
from tiny_runs import TINY, after_iteration, tiny_run


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "set_device", lambda _: None)
    real = torch.ones
    monkeypatch.setattr(torch, "ones", lambda *shape, device: real(*shape))


def test_a_gpu_that_fails_its_first_operation_is_passed_over(two_gpus, monkeypatch, caplog):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nand many lines more")

    monkeypatch.setattr(torch, "ones", fail)
    assert hardware.choose_device("auto", 0).type == "cpu"
    assert "no kernel image is available), so training uses the processor" in caplog.text
    with pytest.raises(KoiKoiError, match=r"GPU does not work: .* available$"):
        hardware.choose_device("cuda", 0)


def test_apples_gpu_is_not_passed_over_in_silence(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    with caplog.at_level("INFO", "koikoi"):
        assert hardware.choose_device("auto", 0).type == "cpu"
    assert "not Apple's GPU (MPS)" in caplog.text


@pytest.mark.parametrize(("size", "group"), [(2, "nccl"), (3, None)])
def test_more_processes_than_gpus_share_them_without_nccl(two_gpus, monkeypatch, size, group):
    devices = [hardware.choose_device("auto", rank) for rank in range(size)]
    assert [device.index for device in devices] == [0, 1, 0][:size]
    processes = Processes()
    processes.size = size
    processes.gather = lambda _: [(device.type, device.index, "host") for device in devices]
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    monkeypatch.setattr(torch.distributed, "new_group", lambda backend: backend)
    processes.use_device("auto")
    assert processes._gpus == group


@pytest.mark.parametrize("native", [False, True])
@pytest.mark.parametrize("precision", ["auto", "bfloat16", "float32"])
def test_bfloat16_is_used_only_where_hardware_has_it(monkeypatch, precision, native):
    def supported(including_emulation=True):
        return native or including_emulation

    monkeypatch.setattr(torch.cuda, "is_bf16_supported", supported)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    allowed = "AVX512" if native else "AVX2"
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: allowed)
    for device in ("cuda", "cpu"):
        used = hardware.uses_bfloat16(precision, torch.device(device))
        assert used == (native and precision != "float32")


@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_a_run_has_the_precision_that_the_processor_has(tmp_path, monkeypatch, has_bfloat16):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": has_bfloat16})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    types = set()
    monkeypatch.setattr(TorchModel, "_dots", lambda _, a, b: types.add(b.dtype) or (a * b).sum(-1))
    assert tiny_run("selfplay", tmp_path, steps=256).steps == 256
    assert types == {torch.bfloat16 if has_bfloat16 else torch.float32}


def test_too_large_a_setting_is_refused_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=16 * 10**9))
    huge = {"num_envs": 2**18, "batch_size": 2**21, "width": 2048}
    with pytest.raises(KoiKoiError, match=r"16\.0 GB are free: lower num_envs"):
        tiny_run("selfplay", tmp_path / "run", **huge)
    with pytest.raises(KoiKoiError, match="lower pool_size"):
        tiny_run("sb3", tmp_path / "run", opponent="self", pool_size=1000, width=2048)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("allocate", [bytearray, torch.empty])
def test_running_out_of_memory_is_one_line(tmp_path, monkeypatch, allocate):
    after_iteration(monkeypatch, 1, lambda: allocate(2**58))
    with pytest.raises(KoiKoiError, match="ran out of memory: lower"):
        tiny_run("selfplay", tmp_path)


@pytest.mark.parametrize(("changes", "threads"), [({}, 1), ({"threads": 2}, 2)])
@pytest.mark.parametrize("trainer", ["selfplay", "sb3"])
def test_no_threads_wait_for_one_another_unless_asked(tmp_path, trainer, changes, threads):
    def counts():
        return {torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())}

    settings, seen = {key: TINY[key] for key in TINY if key != "threads"} | changes, []
    with threadpool_limits(3):
        before = counts()
        train(trainer, tmp_path, callback=lambda _: seen.append(counts()), **settings)
        assert counts() == before
    assert seen == [{threads}] * 2


def test_the_threads_that_encode_do_not_change_a_run(tmp_path, monkeypatch):
    for cores in (1, 3):
        monkeypatch.setattr("koikoi_training.ppo.trainer.available_cores", lambda n=cores: n)
        tiny_run("selfplay", tmp_path / str(cores), threads=0, num_envs=700, horizon=2)
    assert Weights.load(tmp_path / "1").sha256 == Weights.load(tmp_path / "3").sha256
