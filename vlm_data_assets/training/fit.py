"""The training process: TRL's trainers, on an export in the `trl` format."""

import copy
import glob
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import datasets
import torch
from peft import PeftModel
from transformers import PrinterCallback, TrainerCallback, set_seed
from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

from vlm_data_assets.errors import RunError
from vlm_data_assets.models.checkpoint import Checkpoint
from vlm_data_assets.training.encodings import FAMILIES, remember_encodings
from vlm_data_assets.training.job import EVENT, Job
from vlm_data_assets.training.tunable import load_tunable

WARM_UP_SHARE = 0.05
VALIDATION_SAMPLES = 256
WHOLE = "whole"  # marks a checkpoint that was written to its end


class _Progress(TrainerCallback):
    def on_log(self, args: Any, state: Any, control: Any, logs: dict, **_: Any) -> None:
        if state.is_world_process_zero and {"loss", "eval_loss"} & logs.keys():
            own = {"step": state.global_step, "steps": state.max_steps}
            print(EVENT + json.dumps(logs | own), flush=True)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.is_world_process_zero:
            Path(args.output_dir, f"checkpoint-{state.global_step}", WHOLE).touch()


def _data(job: Job, split: str) -> Any:
    """Arrow's copy goes in the work folder, so that no photo is left in a cache."""
    paths = sorted((job.export / job.training.method).glob(f"{split}-*.parquet"))
    files = [glob.escape(str(path)) for path in paths]
    cache = str(job.work / "data")
    return datasets.Dataset.from_parquet(files, cache_dir=cache) if files else None


def _uses_bf16(job: Job) -> bool:
    if job.precision != "auto" or job.device == "mps":
        return False
    if job.device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _photos_first(collate: Callable, samples: list[dict]) -> Any:
    """SmolVLM's processor fails on a mixed batch that starts with a sample of text alone."""
    return collate(sorted(samples, key=lambda sample: not sample["images"]))


def build_trainer(job: Job) -> Any:
    own, bf16 = job.training, _uses_bf16(job)
    train, validation = _data(job, "train"), _data(job, "validation")
    if validation:
        validation = validation.shuffle(job.seed).take(min(len(validation), VALIDATION_SAMPLES))
    shared = {
        "output_dir": str(job.work),
        "learning_rate": own.rate,
        "warmup_steps": WARM_UP_SHARE,
        "num_train_epochs": own.passes,
        "max_steps": own.max_steps or -1,
        "per_device_train_batch_size": own.batch_size,
        "per_device_eval_batch_size": own.batch_size,
        "gradient_accumulation_steps": own.accumulation,
        "activation_checkpointing": job.device != "cpu",
        "eval_strategy": "steps" if validation else "no",
        "eval_steps": own.checkpoint_steps,
        "save_steps": own.checkpoint_steps,
        "save_total_limit": 2,
        "logging_steps": 1,
        "logging_nan_inf_filter": False,
        "max_length": None,  # Truncation could cut image tokens, or an answer's end.
        "pad_to_multiple_of": None,
        "bf16": bf16,
        "use_cpu": job.device == "cpu",
        "dataloader_num_workers": 2 if job.device == "cuda" else 0,
        # A new worker imports torch and TRL again, which each evaluation would wait for.
        "dataloader_persistent_workers": job.device == "cuda",
        "seed": job.seed,
        "report_to": "none",
        "disable_tqdm": True,
    }
    if own.method == "dpo":
        trainer_class, config = DPOTrainer, DPOConfig(**shared, beta=own.beta)
    else:  # With a prompt and a completion, TRL scores the completion alone.
        several_turns = "messages" in train.column_names
        trainer_class, config = SFTTrainer, SFTConfig(**shared, assistant_only_loss=several_turns)
    set_seed(job.seed)
    dtype = torch.bfloat16 if bf16 else torch.float32
    processor, model = load_tunable(Checkpoint(job.model, job.revision), own, dtype)
    reference = {}
    if own.method == "dpo" and not own.lora_rank:
        reference["ref_model"] = copy.deepcopy(model)
    # Only on a CPU: on a GPU the encoder is quick, and memory is what runs out.
    if own.freeze_vision and job.device == "cpu" and model.config.model_type in FAMILIES:
        for one in (model, *reference.values()):
            remember_encodings(one.get_encoder("image"))
    trainer = trainer_class(
        model,
        args=config,
        train_dataset=train,
        eval_dataset=validation,
        processing_class=processor,
        callbacks=[_Progress()],
        **reference,
    )
    trainer.data_collator = partial(_photos_first, trainer.data_collator)
    trainer.remove_callback(PrinterCallback)
    return trainer


def fit(job: Job) -> None:
    datasets.disable_progress_bars()
    trainer = build_trainer(job)
    saved = [path.parent for path in job.work.glob(f"checkpoint-*/{WHOLE}")]
    last = max(saved, key=lambda path: int(path.name.split("-")[1]), default=None)
    trainer.train(resume_from_checkpoint=last and str(last))
    if trainer.is_world_process_zero():
        model, folder = trainer.accelerator.unwrap_model(trainer.model), job.work / "model"
        # DPO keeps a frozen copy of an adapter that it starts from.
        only = {"selected_adapters": ["default"]} if isinstance(model, PeftModel) else {}
        model.save_pretrained(folder, **only)
        trainer.processing_class.save_pretrained(folder)
        (folder / "log.json").write_text(json.dumps(trainer.state.log_history))


if __name__ == "__main__":
    try:
        fit(Job.model_validate_json(Path(sys.argv[1]).read_bytes()))
    except RunError as error:
        sys.exit(str(error))
