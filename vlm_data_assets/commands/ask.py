from contextlib import closing
from pathlib import Path

from vlm_data_assets.errors import RunError, Unusable
from vlm_data_assets.reasoning.answerers import Answerer, ModelAnswerer, SceneAnswerer
from vlm_data_assets.reasoning.measuring import measured, open_work
from vlm_data_assets.settings import Settings, read_settings


def ask(photo: Path, question: str, model: str | None, config: Path | None) -> None:
    settings = read_settings(config) or Settings()
    with closing(open_work(settings)) as work:
        up_to = "source_images" if model else "measurements"
        (scene,) = measured(work, [str(photo.resolve())], up_to)
        if not scene["source_images"]:
            raise RunError(f"Cannot use {photo}: {next(iter(scene.drops))[1]}.")
        answerer: Answerer = SceneAnswerer(scene, work.words, settings.questions)
        if model:
            from vlm_data_assets.models.chat_model import open_chat_model

            answerer = ModelAnswerer(open_chat_model(model, settings), scene)
        if planner := settings.ask.planner:
            from vlm_data_assets.reasoning.dialogue import converse

            for who, text in converse(question, work.client(planner), answerer, settings.ask.turns):
                print(f"{who + ':':<8}{text}", flush=True)
            return
        try:
            print(f"Answer: {answerer.answer(question)}")
        except Unusable as why:
            known = "; ".join(answerer.known) or "nothing"
            raise RunError(
                f"No answer: {why.reason}. Measured here: {known}. "
                "For a question of several steps, set ask.planner."
            ) from why
