"""An encoder runs as its files ask, or is refused. The expected vectors are worked by hand."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
from conftest import write
from onnx import TensorProto, helper
from pytest import approx
from tiny_encoders import POOLING, TRANSFORMER, tiny, vectors, weighted, write_json, write_modules

import hiercode
from hiercode.core.errors import HiercodeError
from hiercode.features.encoded import Encoding
from hiercode.features.encoders.files import Encoder
from hiercode.features.source import Documents
from hiercode.features.tfidf import TfIdf
from hiercode.models.modelfile import open_model
from hiercode.runtime.files import digest, file_digest, json_bytes

TEXTS = ["red", "red red", "red green", "blue", "blue blue", "blue green"]
LABELS = ["warm"] * 3 + ["cold"] * 3
MEAN = weighted(CLS=1, red=2, blue=1, SEP=1)
LARGEST = weighted(CLS=1, red=1, blue=1, SEP=1)
PROMPT = {"prompts": {"short": "query ", "other": "green "}, "default_prompt_name": "short"}


def vector(folder="tiny"):
    return vectors(folder, "red red blue")[0]


def train(folder="tiny"):
    hiercode.train(TEXTS, LABELS, encoder=folder, terms="none").save("m")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, MEAN),
        ({"pooling_mode": "cls"}, weighted(CLS=1)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, weighted(CLS=1)),
        ({"pooling_mode": "mean", "pooling_mode_cls_token": True}, MEAN),
        ({"pooling_mode": "lasttoken"}, weighted(SEP=1)),
        ({"pooling_mode_lasttoken": True}, weighted(SEP=1)),
        ({"pooling_mode": "max"}, LARGEST),
        ({"pooling_mode_max_tokens": True}, LARGEST),
        ({"pooling_mode": "weightedmean"}, weighted(CLS=1, red=2 + 3, blue=4, SEP=5)),
        ({"pooling_mode": ["lasttoken", "cls"]}, np.append(weighted(SEP=1), weighted(CLS=1)) / 2**0.5),
    ],
)
@pytest.mark.parametrize("place", ["1_Pooling", "pool"])
def test_pooling(settings, expected, place):
    write_json(f"{tiny()}/{place}/config.json", settings)
    if place == "pool":
        write_modules("tiny", TRANSFORMER, ("Pooling", place), ("Normalize", "2_Normalize"))
    assert vector() == approx(expected)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"config_sentence_transformers.json": PROMPT}, weighted(CLS=1, query=1, red=2, blue=1, SEP=1)),
        ({"config_sentence_transformers.json": PROMPT | {"default_prompt_name": None}}, MEAN),
        (
            {"config_sentence_transformers.json": PROMPT, "1_Pooling/config.json": {"include_prompt": False}},
            weighted(red=2, blue=1, SEP=1),
        ),
        ({"config_sentence_transformers.json": {"truncate_dim": 4}}, weighted(CLS=1, SEP=1, red=2)[:4]),
        ({"sentence_bert_config.json": {"max_seq_length": 3}}, weighted(CLS=1, red=1, SEP=1)),
        ({"config.json": {"max_position_embeddings": 4}}, weighted(CLS=1, red=2, SEP=1)),
        (
            {"tokenizer_config.json": {"model_max_length": 3, "truncation_side": "left"}},
            weighted(CLS=1, blue=1, SEP=1),
        ),
        ({"config.json": {"architectures": ["LlamaForCausalLM"]}}, weighted(SEP=1)),
    ],
)
def test_settings(files, expected):
    tiny()
    assert vector() == approx(MEAN)  # which is now in the cache
    for name, settings in files.items():
        write_json(f"tiny/{name}", settings)
    assert vector() == approx(expected)


@pytest.mark.parametrize(("stated", "read"), [(None, 128), (300, 300), (8192, 512)])
def test_how_much_of_a_text_is_read(stated, read):
    tiny()
    if stated:
        write_json("tiny/sentence_bert_config.json", {"max_seq_length": stated})
    assert vectors("tiny", "red " * 1000)[0] == approx(weighted(CLS=1, red=read - 2, SEP=1), rel=1e-4)


def test_lower_casing():
    assert not vectors(tiny(), "RED").any()
    write_json("tiny/sentence_bert_config.json", {"do_lower_case": True})
    assert vectors("tiny", "RED Red blue")[0] == approx(MEAN)


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        ({"token_embeddings": "tokens", "sentence_embedding": "largest"}, LARGEST),
        ({"pooler_output": "largest", "output_0": "tokens"}, MEAN),
        ({"logits": "largest", "last_hidden_state": "tokens"}, MEAN),
        ({"embeddings": "largest"}, LARGEST),
    ],
)
def test_the_output_that_is_taken(outputs, expected):
    assert vector(tiny(outputs=outputs)) == approx(expected)


@pytest.mark.parametrize(
    "network",
    [
        {"inputs": ("input_ids", "attention_mask", "token_type_ids", "position_ids")},
        {"inputs": ("input_ids", "attention_mask"), "kind": TensorProto.INT32},
        {"shape": [1, "length"]},
    ],
)
def test_inputs(network):
    assert vectors(tiny(**network), "red red blue", "red blue red") == approx(np.array([MEAN, MEAN]))


@pytest.mark.parametrize(("kind", "first"), [("bert", 0), ("roberta", 2)])
def test_positions(kind, first):
    tiny(inputs=("input_ids", "position_ids"), looked_up="position_ids")
    write_json("tiny/config.json", {"model_type": kind, "pad_token_id": 1})
    assert np.flatnonzero(vector()).tolist() == list(range(first, first + 5))


def test_a_static_network_takes_flat_ids_and_no_special_tokens():
    def constant(name, values):
        return helper.make_node("Constant", [], [name], value_ints=values)

    running_sums = [
        helper.make_node("Constant", [], ["axis"], value_int=0),
        constant("padding", [1, 0, 0, 0]),
        constant("one", [1]),
        constant("end", [10**6]),
        helper.make_node("CumSum", ["tokens", "axis"], ["after"]),
        helper.make_node("Pad", ["after", "padding"], ["before"]),
        helper.make_node("Slice", ["offsets", "one", "end"], ["later_offsets"]),
        helper.make_node("Shape", ["input_ids"], ["total"]),
        helper.make_node("Concat", ["later_offsets", "total"], ["ends"], axis=0),
        helper.make_node("Gather", ["before", "ends"], ["to_end"]),
        helper.make_node("Gather", ["before", "offsets"], ["to_start"]),
        helper.make_node("Sub", ["to_end", "to_start"], ["sums"]),
    ]
    tiny(inputs=("input_ids", "offsets"), shape=[None], more=running_sums, outputs={"embeddings": "sums"})
    expected = [weighted(red=1, blue=1), weighted(green=2), weighted(blue=1)]
    assert vectors("tiny", "red blue", "green green", "blue") == approx(np.array(expected))


def test_a_quantised_network_gives_the_same_vector_in_any_batch(monkeypatch):
    monkeypatch.setenv("HIERCODE_CACHE_MB", "0")
    rounding = [
        helper.make_node("DynamicQuantizeLinear", ["tokens"], ["bytes", "scale", "zero"]),
        helper.make_node("DequantizeLinear", ["bytes", "scale", "zero"], ["rounded"]),
    ]
    tiny(table=np.diag([1, 1, 2, 3, 4, 700, 5, 6]), more=rounding, outputs={"last_hidden_state": "rounded"})
    assert np.array_equal(vectors("tiny", "red", "blue")[0], vectors("tiny", "red")[0])


@pytest.mark.parametrize(
    ("network", "files", "reason"),
    [
        ({"outputs": {"logits": "mean"}}, {}, "gives 'logits', as a classifier does"),
        ({"outputs": {"logits": "tokens"}}, {}, "gives 'logits'"),
        ({"outputs": {"out": "mean"}}, {"config.json": {"architectures": ["BertForSequenceClassification"]}}, "class"),
        ({"inputs": ("input_ids", "pixel_values")}, {}, "asks for the input 'pixel_values'"),
        ({"table": np.full((8, 2), np.nan)}, {}, "not finite"),
        ({}, {"1_Pooling/config.json": {"pooling_mode": "median"}}, "the pooling 'median'"),
        ({}, {"1_Pooling/config.json": {"pooling_mode_median": True}}, "the pooling 'pooling_mode_median'"),
        ({}, {"1_Pooling/config.json": []}, "holds no object"),
        ({}, {"config_sentence_transformers.json": {"default_prompt_name": "x"}}, "no such prompt"),
        ({}, {"config_sentence_transformers.json": {"model_type": "SparseEncoder"}}, "it is a SparseEncoder"),
        ({}, {"sentence_bert_config.json": {"max_seq_length": "long"}}, "wrong type"),
        ({}, {"sentence_bert_config.json": {"processing_kwargs": {"text": {}}}}, "the setting processing_kwargs"),
        ({}, {"modules.json": [{"type": "mine.Module", "path": ""}]}, "never runs"),
        ({}, {"2_Dense/model.safetensors": {}}, "lacks modules.json"),
        (
            {"outputs": {"sentence_embedding": "mean"}},
            {"config_sentence_transformers.json": PROMPT, "1_Pooling/config.json": {"include_prompt": False}},
            "has pooled already",
        ),
    ],
)
def test_refusals(network, files, reason):
    tiny(**network)
    for name, settings in files.items():
        write_json(f"tiny/{name}", settings)
    with pytest.raises(HiercodeError, match=reason):
        vector()


@pytest.mark.parametrize("layer", [("Dense", "2_Dense"), ("Dense", "projection"), ("LayerNorm", "2_LayerNorm")])
@pytest.mark.parametrize("has_weights", [False, True])
def test_a_further_layer_is_never_passed_over(layer, has_weights):
    write_json(f"{tiny()}/1_Pooling/config.json", {})
    write_modules("tiny", TRANSFORMER, POOLING, layer)
    if has_weights:
        write(f"tiny/{layer[1]}/model.safetensors", "")
    with pytest.raises(HiercodeError, match=f"has a {layer[0]} layer"):
        vector()


@pytest.mark.parametrize("name", ["model.onnx_data", "model.onnx.data", "model.onnx_data_1", "parts/w", "w" * 200])
def test_weights_in_any_other_file_are_part_of_the_encoder(cli, name):
    assert vector(tiny(weights_in=name)) == approx(MEAN)
    train()
    write(f"tiny/{name}", np.diag([1, 1, 1, 3, 1, 1, 1, 1]).astype("<f4").tobytes())
    assert vector() == approx(weighted(CLS=1, red=6, blue=1, SEP=1))
    assert "has changed" in cli("predict --model m --data", write("new.txt", "red"), status=1).err
    Path("tiny", name).unlink()
    with pytest.raises(HiercodeError, match=f"lacks {name}"):
        vector()


@pytest.mark.parametrize("special", [True, False])
def test_a_text_without_a_known_token_has_no_evidence(special):
    write_json(f"{tiny(special=special)}/config_sentence_transformers.json", PROMPT)
    training = Documents("d", ["red ruby ?", "blue navy ?"])
    texts = Documents("new", ["", " \n", "ሰላም ዓለም", "ሰላም ?", "ሰላም green", "ruby"])
    for terms, knows_ruby in ((None, False), (TfIdf(("phrases", "characters")), True)):
        fitted = Encoding(Encoder.open("tiny"), terms).fit(training)
        assert fitted.are_known(fitted.transform(texts)).tolist() == [False] * 4 + [True, knows_ruby]
    model = hiercode.train([*TEXTS, ""], [*LABELS, "cold"], encoder="tiny", terms="none")
    assert model.predict(["red"]) == ["warm"]


def as_released(files):
    """Make the model `m` hold the encoder `tiny` as version 0.1.0 recorded it, and open it."""
    with zipfile.ZipFile("m") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    description = json.loads(members["model.json"])
    checksum = digest(json_bytes([file_digest(Path("tiny", file)) for file in files]))
    description["encoder"] |= {"files": files, "checksum": checksum, "version": 1}
    with zipfile.ZipFile("m", "w") as archive:
        for name, content in (members | {"model.json": json.dumps(description)}).items():
            archive.writestr(name, content)
    return open_model(Path("m")).featuriser


def test_a_released_model_gets_the_vectors_that_it_was_trained_on():
    tiny(outputs={"token_embeddings": "tokens", "sentence_embedding": "largest"})
    write_json("tiny/1_Pooling/config.json", {"pooling_mode": "cls"})
    write_json("tiny/config_sentence_transformers.json", PROMPT)
    train()
    featuriser = as_released(["model.onnx", "tokenizer.json", "1_Pooling/config.json"])
    features = featuriser.transform(Documents("new", ["red red blue", "ሰላም", ""]))
    assert features[0] == approx(MEAN) and featuriser.are_known(features).tolist() == [True, False, False]
    assert vector() != approx(MEAN)


def test_the_stored_model_is_of_the_first_version(pretrained):
    pretrained("minilm")
    hiercode.load_model(Path(__file__).parents[1] / "stored/release-0.1.0/encoder.model").save("again")
    assert open_model(Path("again")).featuriser.encoder.version == 1


def test_a_released_model_that_cannot_vouch_for_its_weights_is_refused():
    train(tiny(weights_in="model.onnx.data"))
    with pytest.raises(HiercodeError, match=r"reads model\.onnx\.data, of which the model has no checksum"):
        as_released(["model.onnx", "tokenizer.json"])


@pytest.fixture
def snapshot(monkeypatch):
    """The folder of someone/tiny in Hugging Face's cache, which is all that can be reached."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    write("hub/models--someone--tiny/refs/main", "a" * 40)
    return tiny(f"hub/models--someone--tiny/snapshots/{'a' * 40}", weights_in="model.onnx.data")


@pytest.mark.parametrize("missing", ["1_Pooling/config.json", "modules.json", "model.onnx.data", "tokenizer.json"])
def test_part_of_a_snapshot_is_not_taken_for_the_whole(snapshot, missing):
    write_modules(snapshot, TRANSFORMER, POOLING)
    write_json(f"{snapshot}/1_Pooling/config.json", {"pooling_mode": "cls"})
    assert vector("someone/tiny") == approx(weighted(CLS=1))
    Path(snapshot, missing).unlink()
    with pytest.raises(HiercodeError, match=f"{missing}.*could not be downloaded"):
        vector("someone/tiny")


def test_the_rest_of_a_snapshot_is_fetched(pretrained, monkeypatch):
    whole = pretrained("minilm").folder()
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(Path("hub").resolve()))
    repository = Path("hub", whole.parents[1].name)
    write(repository / "refs/main", whole.name)
    network = repository / "snapshots" / whole.name / "onnx/model.onnx"
    network.parent.mkdir(parents=True)
    network.symlink_to(whole / "onnx/model.onnx")
    assert (pretrained("minilm").folder() / "tokenizer.json").read_bytes() == (whole / "tokenizer.json").read_bytes()


def test_telemetry_is_off_before_onnx_runtime_is_imported():
    program = """
import os, sys

class Watcher:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.meta_path.insert(0, Watcher())
from hiercode.features.encoders.files import Encoder
from hiercode.features.encoders.networks import run_network
run_network(Encoder.open("tiny"), ["red"])
"""
    tiny()
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    ran = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    assert ran.stdout == "1\n"
