"""Adapters against their libraries: real weights where they can be had, tiny random ones otherwise."""

import string

import numpy as np
import pytest
import torch
import transformers as hf
from PIL import Image
from pytest import approx

from vlm_data_assets.geometry.masks import box_iou
from vlm_data_assets.models import runtime as runtimes
from vlm_data_assets.models.checkpoint import Checkpoint, pinned_revision
from vlm_data_assets.models.graphs import Forward
from vlm_data_assets.models.pixels import stretched
from vlm_data_assets.models.registry import Models, chosen_models, pin_revisions
from vlm_data_assets.models.roles import corners_of
from vlm_data_assets.models.torch_runtime import TorchRuntime
from vlm_data_assets.rationales.refinement import Refiner
from vlm_data_assets.settings import Settings
from vlm_data_assets.settings.models import PRESETS
from vlm_data_assets.spatial.captions import described
from vlm_data_assets_tests.conftest import cli, config, sql
from vlm_data_assets_tests.sights import evidence_of, photo_of, thing
from vlm_data_assets_tests.stores import SPATIAL


def load(**given):
    settings = Settings.model_validate(given)
    return Models(chosen_models(settings, pin_revisions(settings, {})), settings, "cpu")


def reference(role, model_class):
    choice = PRESETS["compact"][role]
    return Checkpoint(choice.name, choice.revision).pretrained(model_class)


@pytest.fixture(scope="module")
def garage(samples):
    return np.asarray(Image.open(samples / "motorcycle_left.png"))


@pytest.fixture(scope="module")
def models():
    return load()


@torch.inference_mode()
def test_depth_is_the_published_models(models, garage):
    pixels = torch.tensor(stretched([garage], 320, 320)).permute(0, 3, 1, 2) / 127.5 - 1
    expected = reference("depth", hf.ZoeDepthForDepthEstimation)(pixels).predicted_depth[
        0, ::2, ::2
    ]
    (found,) = models.depth.estimate([garage], [False])
    assert np.abs(found.metres / expected.numpy() - 1).mean() < 0.01


@torch.inference_mode()
def test_embeddings_are_the_published_models(models, garage):
    texts = ["A photo of a red motorcycle.", "a photo of a robot's arm"]
    processor = reference("embedder", hf.AutoProcessor)
    inputs = processor(text=texts, images=garage, padding="max_length", return_tensors="pt")
    expected = reference("embedder", hf.SiglipModel)(**inputs)
    assert (models.embedder.embed_texts(texts) * expected.text_embeds.numpy()).sum(1).min() > 0.995
    trained_size = {"name": PRESETS["compact"]["embedder"].name, "side": 224}
    embedder = load(models={"embedder": trained_size}, compute={"runtime": "torch"}).embedder
    assert embedder.embed_images([garage])[0] @ expected.image_embeds[0].numpy() > 0.98


@torch.inference_mode()
def test_proposals_are_the_published_models(models, garage):
    phrases = ["motorcycle", "cardboard box", "giraffe"]
    processor = reference("proposer", hf.AutoProcessor)
    inputs = processor(
        text=[[f"a photo of a {one}" for one in phrases]], images=garage, return_tensors="pt"
    )
    expected = reference("proposer", hf.OwlViTForObjectDetection)(**inputs)
    scores = expected.logits[0].sigmoid().numpy()
    (found,) = models.proposer.propose([garage], phrases)
    assert found.scores.max(axis=0) == approx(scores.max(axis=0), abs=0.15)
    assert found.scores[:, 2].max() < 0.02 < 0.3 < found.scores[:, 0].max()
    (box,) = corners_of(expected.pred_boxes[0, [scores[:, 0].argmax()]].numpy())
    assert box_iou(found.boxes[found.scores[:, 0].argmax()], box) > 0.9


def test_the_gpu_runtime_gives_the_cpu_runtimes_rows(finished, samples, tmp_path):
    own = config(tmp_path, "compute: {runtime: torch, devices: [cpu]}")
    assert (
        cli(
            "run",
            samples / "motorcycle_left.png",
            "--out",
            tmp_path / "out",
            "--config",
            own,
            *SPATIAL,
        )
        == 0
    )
    assert sql(
        tmp_path / "out", "select distinct runtime from lineage where runtime is not null"
    ) == [("torch on cpu",)]
    query = """select box, value from objects o join measurements m on o.image_id = m.image_id
        and object_ids = [object_id] where label = 'motorcycle' and measure = 'width'"""
    ((box, width),), ((expected_box, expected_width),) = (
        sql(o, query) for o in (tmp_path / "out", finished)
    )
    assert box_iou(box, expected_box) > 0.97
    assert width == approx(expected_width, rel=0.08)


def test_a_batch_is_halved_when_memory_runs_out():
    sizes = []

    def double(rows, shared):
        sizes.append(len(rows))
        if len(rows) > 2:
            raise torch.OutOfMemoryError
        return [rows * shared]

    class Graph:
        exact = False

        def build(self):
            return Forward(torch.nn.Identity(), double)

    (found,) = TorchRuntime("cpu", "auto").network(Graph())(
        np.arange(9.0)[:, None], np.full((1, 1), 2.0)
    )
    assert found.ravel().tolist() == list(range(0, 18, 2))
    assert sizes == [8, 4, 2, 2, 2, 2, 1]


@pytest.mark.parametrize(
    ("gpus", "mps", "expected"),
    [(2, False, ["cuda:0", "cuda:1"]), (0, True, ["mps"]), (0, False, ["cpu"])],
)
def test_every_gpu_is_used_then_mps_then_the_cpu(monkeypatch, gpus, mps, expected):
    monkeypatch.setattr(runtimes.ctypes.util, "find_library", lambda _: "libcuda.so")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert runtimes.visible_devices() == expected


def test_a_folders_revision_follows_its_files(tmp_path):
    (tmp_path / "model.safetensors").write_text("one")
    first = pinned_revision(str(tmp_path), None)
    (tmp_path / "model.safetensors").write_text("other")
    assert pinned_revision(str(tmp_path), first) != first


def test_a_real_captioner_describes_a_crop_and_the_embedder_checks_it(models, garage, samples):
    captioner = load(models={"captioner": "HuggingFaceTB/SmolVLM-256M-Instruct"}).captioner
    assert "motorcycle" in captioner.describe(garage, "motorcycle", 4).lower()
    other = np.asarray(Image.open(samples / "coffee.png"))
    own, rival = (
        {"embedding": v.astype("f2").tobytes(), "colour_shares": None}
        for v in models.embedder.embed_images([garage, other])
    )
    phrase = "red motorcycle parked in a garage."
    assert (
        described(phrase, "motorcycle", own, [rival], models.embedder).text == "the red motorcycle"
    )
    assert described(phrase, "motorcycle", own, [own], models.embedder) is None


def tiny_grounding_dino(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", *string.ascii_lowercase, "cup"]
    tokenizer = hf.BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    backbone = hf.SwinConfig(
        embed_dim=8, depths=[1, 1, 1, 1], num_heads=[1, 1, 1, 1], out_indices=[2, 3, 4]
    )
    text = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 16,
    }
    small = {
        "d_model": 32,
        "encoder_layers": 1,
        "decoder_layers": 2,
        "encoder_ffn_dim": 32,
        "decoder_ffn_dim": 32,
    }
    settings = hf.GroundingDinoConfig(
        backbone_config=backbone, text_config=text, num_queries=6, **small
    )
    hf.GroundingDinoForObjectDetection(settings).save_pretrained(folder)
    hf.GroundingDinoProcessor(hf.GroundingDinoImageProcessor(), tokenizer).save_pretrained(folder)


def tiny_qwen3_vl(folder):
    marks = ["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"]
    letters = {letter: index for index, letter in enumerate(string.ascii_letters + "Ġ.")}
    tokenizer = hf.Qwen2Tokenizer(vocab=letters, merges=[], extra_special_tokens=marks)
    template = (
        "{% for part in messages[0].content %}{% if part.type == 'image' %}"
        "<|vision_start|><|image_pad|><|vision_end|>{% else %}{{ part.text }}{% endif %}{% endfor %}"
    )
    images = hf.Qwen2VLImageProcessor(
        patch_size=16, size={"shortest_edge": 64**2, "longest_edge": 128**2}
    )
    hf.Qwen3VLProcessor(images, tokenizer, hf.Qwen3VLVideoProcessor(), template).save_pretrained(
        folder
    )
    small = {"hidden_size": 32, "intermediate_size": 32}
    rope = {"rope_type": "default", "mrope_section": [4, 2, 2], "rope_theta": 1e4}
    text = small | {"num_hidden_layers": 1, "num_attention_heads": 2, "num_key_value_heads": 1}
    text |= {"head_dim": 16, "vocab_size": len(tokenizer), "rope_parameters": rope}
    vision = small | {
        "depth": 1,
        "num_heads": 2,
        "out_hidden_size": 32,
        "deepstack_visual_indexes": [0],
    }
    names = ("image_token_id", "video_token_id", "vision_start_token_id", "vision_end_token_id")
    ids = dict(zip(names, tokenizer.convert_tokens_to_ids(marks), strict=True))
    model = hf.Qwen3VLForConditionalGeneration(
        hf.Qwen3VLConfig(text_config=text, vision_config=vision, **ids)
    )
    model.generation_config.suppress_tokens = list(range(len(letters), len(tokenizer)))
    model.save_pretrained(folder)


def tiny_siglip_of_patch_14(folder):
    small = {
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
    }
    vision = small | {"patch_size": 14, "image_size": 384}
    hf.SiglipModel(hf.SiglipConfig(text_config=small, vision_config=vision)).save_pretrained(folder)
    hf.SiglipImageProcessor(size={"height": 384, "width": 384}).save_pretrained(folder)
    choice = PRESETS["compact"]["embedder"]
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (folder / name).write_bytes(
            Checkpoint(choice.name, choice.revision).file(name).read_bytes()
        )


def test_the_large_preset_runs_through_its_library_classes(samples, garage, tmp_path):
    """SAM 2 and ZoeDepth have real weights, at the preset's sizes."""
    torch.manual_seed(0)
    makers = {
        "detector": tiny_grounding_dino,
        "captioner": tiny_qwen3_vl,
        "embedder": tiny_siglip_of_patch_14,
    }
    for role, make in makers.items():
        make(tmp_path / role)
    chosen = {role: str(tmp_path / role) for role in makers} | {
        "segmenter": PRESETS["compact"]["segmenter"].name
    }
    chosen["policy"] = chosen["captioner"]
    large = load(preset="large", models=chosen, compute={"runtime": "torch"})

    labels = ["cup", *(f"thing {letter}" for letter in string.ascii_letters)]
    (found,) = large.detector.detect([garage], labels)
    assert len(found) == 12
    assert all(
        one.label in labels and 0 <= one.score <= 1 and one.box[0] <= one.box[2] <= 1
        for one in found
    )
    refiner = Refiner(photo_of(), evidence_of(), large)
    assert (
        refiner.tightened("a red car", car := thing("o1", "car", [0, 0, 1, 1], found_by="detector"))
        == car
    )
    assert list(refiner._boxes) == ["red car"]
    assert large.captioner.describe(garage, "motorcycle", 3)
    assert (
        large.embedder.embed_images([garage]).shape
        == large.embedder.embed_texts(["a cup"]).shape
        == (1, 16)
    )
    outlines = large.segmenter.encode([garage])[0].in_boxes(np.array([[0.15, 0.15, 0.93, 0.9]] * 2))
    assert outlines.logits.shape == (2, 3, 256, 256)
    assert 0.2 < (outlines.logits[0] > 0).mean(axis=(1, 2)).max() < 0.45
    assert 1.5 < np.median(large.depth.estimate([garage], [False])[0].metres) < 3.5


def test_a_metric_depth_anything_model_loads_from_a_folder(garage, tmp_path):
    backbone = hf.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=1,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    small = {"reassemble_hidden_size": 16, "neck_hidden_sizes": [8] * 4, "fusion_hidden_size": 8}
    settings = hf.DepthAnythingConfig(
        backbone_config=backbone, depth_estimation_type="metric", max_depth=20, **small
    )
    hf.DepthAnythingForDepthEstimation(settings).save_pretrained(tmp_path)
    hf.DPTImageProcessor(size={"height": 56, "width": 56}).save_pretrained(tmp_path)
    (depth,) = load(models={"depth": str(tmp_path)}).depth.estimate([garage], [False])
    assert depth.metres.shape == (320, 474)
    assert 0 < depth.metres.min() <= depth.metres.max() < 20
