"""The benchmarks, as one table."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from vlm_data_assets.benchmarks.folder import Folder
from vlm_data_assets.benchmarks.items import ASK_FOR_BREVITY, Questions
from vlm_data_assets.benchmarks.sets import (
    amber,
    chair,
    distances,
    held_out,
    multiple_choice,
    pope,
    probes,
    rationales,
    short_answers,
)
from vlm_data_assets.benchmarks.totals import Figure, Totals, accuracy
from vlm_data_assets.errors import RunError

BARE = "{question}"
BRIEFLY = "{question}\n" + ASK_FOR_BREVITY
YES_OR_NO = "{question}\nAnswer yes or no."
BY_LETTER = "{question}\nAnswer with the option's letter from the given choices directly."
DESCRIPTION_TOKENS = 512
AMBER = "https://github.com/junyangwang0410/AMBER"
AOKVQA = "https://github.com/allenai/aokvqa"
COCO = "https://cocodataset.org"
HUB = "https://huggingface.co/datasets"


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[Folder], Questions]
    prompt: str
    figures: Callable[[Totals], Iterator[Figure]]
    published_at: str
    size: int = 0  # questions in the usual split
    max_tokens: int = 16
    on_coco: bool = False
    # It has no fixed photos: it is about those at hand, and by custom this many of them.
    sample: int | None = None
    parts: tuple[str, ...] = ()  # groups that saved answers may leave out whole


def _amber(size: int, *parts: str) -> Benchmark:
    read = partial(amber.read, parts=parts)
    return Benchmark(read, YES_OR_NO, amber.figures, AMBER, size, parts=parts)


def _ours(read: Callable[[Folder], Questions]) -> Benchmark:
    return Benchmark(read, BARE, held_out.figures, "", max_tokens=48)


# fmt: off
BENCHMARKS = {
    "pope": Benchmark(
        pope.read, BRIEFLY, pope.figures, "https://github.com/RUCAIBox/POPE", 8910, on_coco=True),
    "amber": _amber(15220, *amber.PARTS),
    "amber_generative": _amber(1004, amber.GENERATIVE),
    "amber_discriminative": _amber(14216, amber.DISCRIMINATIVE),
    "chair": Benchmark(
        chair.read_chair, BARE, chair.chair_figures,
        f"https://github.com/LisaAnne/Hallucination and {COCO}", on_coco=True, sample=500),
    "object_halbench": Benchmark(
        chair.read_halbench, BARE, chair.halbench_figures,
        f"https://github.com/RLHF-V/RLAIF-V and {COCO}", 300, on_coco=True),
    "vqav2": Benchmark(
        short_answers.read_vqav2, BRIEFLY, accuracy, "https://visualqa.org", 214354, on_coco=True),
    "gqa": Benchmark(
        short_answers.read_gqa, BRIEFLY, accuracy, "https://cs.stanford.edu/people/dorarad/gqa",
        12578),
    "aokvqa": Benchmark(
        multiple_choice.read_aokvqa, BY_LETTER, accuracy, AOKVQA, 1145, on_coco=True),
    "aokvqa_direct": Benchmark(
        short_answers.read_aokvqa_direct, BRIEFLY, accuracy, AOKVQA, on_coco=True),
    "textvqa": Benchmark(
        short_answers.read_textvqa, BRIEFLY, accuracy, "https://textvqa.org", 5000, max_tokens=32),
    "mmvp": Benchmark(
        multiple_choice.read_mmvp, BY_LETTER, multiple_choice.mmvp_figures, f"{HUB}/MMVP/MMVP",
        300),
    "mmstar": Benchmark(
        multiple_choice.read_mmstar, BY_LETTER, accuracy, f"{HUB}/Lin-Chen/MMStar", 1500),
    "cv_bench": Benchmark(
        multiple_choice.read_cv_bench, BY_LETTER, multiple_choice.cv_bench_figures,
        f"{HUB}/nyu-visionx/CV-Bench", 2638),
    "vsr": Benchmark(
        short_answers.read_vsr, YES_OR_NO, accuracy,
        "https://github.com/cambridgeltl/visual-spatial-reasoning", 1222, on_coco=True),
    "q_spatial_bench": Benchmark(
        distances.read_q_spatial, distances.Q_SPATIAL_PROMPT, accuracy,
        f"{HUB}/andrewliao11/Q-Spatial-Bench", 271, max_tokens=512),
    "spatialrgpt_bench": Benchmark(
        distances.read_spatial_rgpt, BARE, distances.spatial_rgpt_figures,
        f"{HUB}/a8cheng/SpatialRGPT-Bench", 1406, max_tokens=128),
    "spatial": _ours(held_out.read),
    "spatial_sensor": _ours(partial(held_out.read, sensor_only=True)),
    "vg_cot": Benchmark(
        rationales.read, f"{BARE}\n{rationales.ASK_FOR_STEPS}", rationales.figures, "",
        max_tokens=512),
    "probe_classes": Benchmark(probes.read_classes, BARE, accuracy, ""),
    "probe_segmentation": Benchmark(
        probes.read_masks, BARE, probes.mask_figures, COCO, on_coco=True),
}
# fmt: on


def known_name(name: str) -> str:
    """CV-Bench, cvbench and cv_bench are one, and "Bench" may be left off."""

    def plain(text: str) -> str:
        return "".join(filter(str.isalnum, text.lower())).removesuffix("bench")

    for known in BENCHMARKS:
        if plain(known) == plain(name):
            return known
    raise RunError(f"There is no benchmark {name}. The benchmarks are: {', '.join(BENCHMARKS)}.")
