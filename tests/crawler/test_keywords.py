import dataclasses
import inspect

import pytest

import crawler
import oracles
from crawler.keywords import EstimateKeywords, MeasureKeywords, ResumeKeywords
from crawler.measures import Measures
from crawler.settings import Limits, Settings
from oracles.files.read_options import SourceOptions
from oracles.http import ApiOptions


def names(*groups):
    return {field.name for group in groups for field in dataclasses.fields(group)}


def test_the_keywords_are_the_fields_of_the_settings():
    assert set(MeasureKeywords.__annotations__) == names(Measures)
    own = {"method", "progress"}
    assert set(ResumeKeywords.__annotations__) == names(Measures, Limits, ApiOptions) | own
    own |= {"db", "reuse", "offline"}
    fields = names(Settings, ApiOptions, SourceOptions) - {"start", "function"}
    assert set(EstimateKeywords.__annotations__) == fields | own


def test_the_signature_shows_them():
    assert {"source", "budget", "rate", "db"} <= set(inspect.signature(crawler.estimate).parameters)


def test_a_misspelt_keyword_gets_a_suggestion():
    with pytest.raises(TypeError, match=r"budgit: did you mean budget\?"):
        crawler.estimate("lesmis", budgit=5)
    with pytest.raises(oracles.InputError, match="`seed` cannot be changed"):
        crawler.resume("log.db", seed=5)


def test_progress_can_be_drawn_in_a_notebook(capsys, monkeypatch):
    monkeypatch.setitem(__import__("sys").modules, "ipykernel", object())
    crawler.estimate("pa:nodes=2000", budget=100, progress=True)
    assert capsys.readouterr().err.split("\r")[-1].startswith("█" * 16 + " 100 queries")
