import json
import shutil

import dagster as dg
import datasets
import pyarrow.parquet as pq
import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from vlm_data_assets.defs.assets import definitions
from vlm_data_assets.settings.training import Training
from vlm_data_assets.store.folder import Store
from vlm_data_assets.training import fit as fitting
from vlm_data_assets.training.job import EVENT, Job
from vlm_data_assets_tests.conftest import cli, config, sql
from vlm_data_assets_tests.export_store import POLICY, drawn, exported, general_data, labelled_store
from vlm_data_assets_tests.stores import garage_store


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return labelled_store(tmp_path_factory.mktemp("training"))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """SmolVLM's own classes, tokenizer and template, with a few random weights."""
    folder, pinned = tmp_path_factory.mktemp("tiny"), {"revision": POLICY.revision}
    shape = AutoConfig.from_pretrained(POLICY.name, **pinned)
    small = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    shape.vision_config.update(small | {"image_size": 128})
    shape.text_config.update(small | {"num_key_value_heads": 2, "head_dim": 8})
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(shape, dtype=torch.float32).save_pretrained(folder)
    processor = AutoProcessor.from_pretrained(POLICY.name, **pinned, do_image_splitting=False)
    processor.image_processor.size = processor.image_processor.max_image_size = {
        "longest_edge": 128
    }
    processor.image_seq_len = 4
    processor.save_pretrained(folder)
    return folder


def job_for(model, export, work, **training):
    own = Training(**{"max_steps": 1, "accumulation": 1} | training)
    return Job(
        model=str(model),
        revision="main",
        export=export,
        work=work,
        training=own,
        seed=0,
        device="cpu",
        precision="f32",
    )


def steps_said(text):
    events = [
        json.loads(line.removeprefix(EVENT)) for line in text.splitlines() if line.startswith(EVENT)
    ]
    return [event["step"] for event in events if "loss" in event]


@pytest.mark.parametrize(
    ("subset", "trainer", "options"),
    [("sft", SFTTrainer, SFTConfig), ("dpo", DPOTrainer, DPOConfig)],
)
def test_plain_trl_takes_a_step_on_the_default_export(
    store, tiny, tmp_path, subset, trainer, options
):
    data = datasets.load_dataset(str(exported(store)), subset, split="train", cache_dir=tmp_path)
    own = options(
        tmp_path,
        max_steps=1,
        max_length=None,
        use_cpu=True,
        bf16=False,
        per_device_train_batch_size=2,
        save_strategy="no",
        report_to="none",
    )
    assert 0 < trainer(str(tiny), args=own, train_dataset=data).train().training_loss < 20


@pytest.mark.parametrize("pack", [1, 5])
def test_the_loss_covers_answers_only(store, tiny, tmp_path, pack):
    trainer = fitting.build_trainer(
        job_for(tiny, exported(store, pack=pack, kinds=["qa_pairs"], brief_share=0), tmp_path)
    )
    batch, tokenizer = (
        trainer.data_collator([trainer.train_dataset[0]]),
        trainer.processing_class.tokenizer,
    )
    answers = tokenizer.decode(batch["labels"][batch["labels"] >= 0]).split("<end_of_utterance>\n")
    assert [answer[:-2] for answer in answers[:-1]] == [" Yes, "] * pack and not answers[-1]
    whole = tokenizer.decode(batch["input_ids"][0])
    assert whole.count("<image>") == 4 and whole.count("<end_of_utterance>") == 2 * pack


@pytest.mark.parametrize(
    ("rank", "frozen", "method"),
    [(4, True, "sft"), (4, False, "sft"), (0, True, "dpo"), (0, False, "sft")],
)
def test_the_vision_encoder_learns_only_when_asked(store, tiny, tmp_path, rank, frozen, method):
    job = job_for(
        tiny,
        exported(store),
        tmp_path,
        lora_rank=rank,
        freeze_vision=frozen,
        method=method,
        max_steps=2,
    )
    fitting.fit(job)
    if rank:
        moved = [
            name
            for name, one in load_file(tmp_path / "model/adapter_model.safetensors").items()
            if "lora_B" in name and one.any()
        ]
    else:
        before, after = (
            load_file(folder / "model.safetensors") for folder in (tiny, tmp_path / "model")
        )
        moved = [name for name in before if not torch.equal(before[name], after[name])]
    assert any("text_model" in name for name in moved)
    assert any("vision_model" in name for name in moved) != frozen


def test_remembered_encodings_and_text_only_samples_leave_the_loss_as_it_is(
    store, tiny, tmp_path, monkeypatch
):
    job = job_for(tiny, exported(store, general=general_data(tmp_path)), tmp_path)
    losses = []
    for families in (fitting.FAMILIES, ()):
        monkeypatch.setattr(fitting, "FAMILIES", families)
        trainer = fitting.build_trainer(job)
        samples = [one for one in trainer.train_dataset if one["kind"] == "general"] + [
            trainer.train_dataset[0]
        ]
        assert {len(one["images"]) for one in samples} == {0, 1}
        losses.append(trainer.compute_loss(trainer.model, trainer.data_collator(samples)).item())
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


def test_a_stopped_run_resumes_to_the_same_weights(store, tiny, tmp_path, monkeypatch, capsys):
    whole, stopped = (
        job_for(
            tiny,
            exported(store, splits={"validation": 0}),
            tmp_path / name,
            max_steps=5,
            checkpoint_steps=2,
        )
        for name in "ab"
    )
    fitting.fit(whole)

    def stop(self, args, state, control, **_):
        if state.global_step == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(fitting._Progress, "on_step_end", stop)
        fitting.fit(stopped)
    (stopped.work / "checkpoint-4").mkdir()  # As a kill while saving leaves it.
    capsys.readouterr()
    fitting.fit(stopped)
    assert steps_said(capsys.readouterr().out) == [3, 4, 5]
    torch.testing.assert_close(
        *(load_file(job.work / "model/adapter_model.safetensors") for job in (whole, stopped))
    )


def test_a_merged_model_answers_as_its_adapter_does(store, tiny, tmp_path):
    fitting.fit(job_for(tiny, exported(store), tmp_path, max_steps=2, learning_rate=0.05))
    assert cli("merge", tmp_path / "model", "--to", tmp_path / "plain", "--out", store.root) == 0
    assert cli("merge", tmp_path / "model", "--to", tmp_path / "plain", "--out", store.root) == 1
    assert not (tmp_path / "plain/adapter_config.json").exists()
    inputs = AutoProcessor.from_pretrained(tmp_path / "plain")(
        text="<image>Hi", images=[drawn(0)], return_tensors="pt"
    )
    base, plain = (
        AutoModelForImageTextToText.from_pretrained(one) for one in (tiny, tmp_path / "plain")
    )
    untrained, merged = base(**inputs).logits, plain(**inputs).logits
    torch.testing.assert_close(
        PeftModel.from_pretrained(base, tmp_path / "model")(**inputs).logits,
        merged,
        atol=1e-4,
        rtol=0,
    )
    assert (untrained - merged).abs().max() > 0.01


def test_training_refuses_what_does_not_fit(store, tiny, capsys):
    for export, method, message in (
        (exported(store).name, "dpo", "allow_other_policy"),
        (exported(store, format="llava").name, "sft", "training reads trl"),
        (exported(store, kinds=["qa_pairs"]).name, "dpo", "has no preference pairs"),
        ("absent", "sft", "There is no absent"),
    ):
        assert (
            cli(
                "train",
                "--out",
                store.root,
                "--export",
                export,
                "--method",
                method,
                "--model",
                tiny,
            )
            == 1
        )
        assert message in capsys.readouterr().err


def test_smolvlm_learns_from_the_command_line_and_then_by_dpo_in_dagster(store, tmp_path):
    out, steps = garage_store(tmp_path), "training: {max_steps: 2, accumulation: 1}\n"
    own = config(tmp_path, steps + "export: {splits: {validation: 0, test: 0}}")
    for _ in range(2):  # The second finds it trained.
        assert cli("train", "--out", out, "--config", own) == 0
    ((files,),) = sql(out, "select list(file) from lineage where asset = 'qa_pairs'")
    assert sql(out, "select name, training_set, shards, steps from trained_models") == [
        ("sft-1", "v1", files, 2)
    ]
    assert [path.name for path in (out / "models").iterdir()] == ["sft-1"]

    pairs = exported(store, where="source like '%a.1.jpg'", splits={"validation": 0, "test": 0})
    given = {
        "method": "dpo",
        "model": "sft-1",
        "max_steps": 1,
        "export": str(pairs),
        "allow_other_policy": True,
    }
    job = definitions(Store.at(out)).resolve_implicit_global_asset_job_def()
    result = job.execute_in_process(
        {"ops": {"trained_models": {"config": given}}},
        asset_selection=[dg.AssetKey("trained_models")],
    )
    (made,) = result.asset_materializations_for_node("trained_models")
    assert made.metadata["loss_curve"].value.startswith("![loss](data:image/png")
    losses = [
        one.metadata["loss"].value for one in result.asset_observations_for_node("trained_models")
    ]
    assert losses[0] == pytest.approx(
        0.693, abs=0.01
    )  # Its reference is the adapter that it began as.
    folder = out / "models" / "dpo-1"
    assert (
        json.loads((folder / "adapter_config.json").read_text())["base_model_name_or_path"]
        == POLICY.name
    )
    assert pq.read_table(folder / "seen_photos.parquet").num_rows == 2


@pytest.mark.slow
def test_accelerate_trains_in_two_processes(store, tiny, tmp_path):
    out = shutil.copytree(store.root, tmp_path / "out")
    own = config(
        tmp_path, "compute: {devices: [cpu, cpu]}\ntraining: {accumulation: 1, batch_size: 3}"
    )
    export = exported(store, kinds=["cot_rationales"], splits={"validation": 0, "test": 0})
    assert cli("train", "--out", out, "--config", own, "--model", tiny, "--export", export) == 0
    assert sql(out, "select steps from trained_models") == [(2,)]  # 12 samples, 3 on each of two


@pytest.mark.slow
def test_one_command_goes_from_photos_to_a_before_and_after_table(tmp_path):
    out = garage_store(tmp_path)
    (pope := tmp_path / "pope").mkdir()
    with (pope / "coco_pope_random.json").open("w") as file:
        for number in range(2):
            drawn(number).save(pope / f"{number}.png")
            asked = {
                "question_id": number,
                "image": f"{number}.png",
                "text": "Is there a dog in the image?",
            }
            print(json.dumps(asked | {"label": ("yes", "no")[number]}), file=file)
    own = config(
        tmp_path,
        """export: {kinds: [qa_pairs], splits: {validation: 0, test: 0}}
training: {max_steps: 2, accumulation: 1}
scoring: {benchmarks: [{name: pope, data: pope, shuffled: true}]}""",
    )
    assert cli("prove", tmp_path / "photos", "--out", out, "--config", own) == 0
    page = (out / "proof.md").read_text()
    assert page.count("| pope | accuracy |") == 2 and "after 2 steps on 1 photos" in page
