import itertools

import pytest

from coloseek.errors import InvalidInputError, LimitExceededError
from coloseek.types.feature_specs import DEFAULT_SPECS, VIEWS, checked_feature, checked_specs, is_stored
from coloseek.types.needs import DOMAINS, GOALS, Needs
from coloseek.types.taxonomy import INVARIANCES
from coloseek_engine.channels.features.advisor import advise, measured


def every_need():
    wishes = [wanted for count in range(6) for wanted in itertools.combinations(INVARIANCES, count)]
    return [Needs(*answers) for answers in itertools.product((None, *GOALS), DOMAINS, wishes, *[(False, True)] * 2)]


def test_advice_is_stored_and_explained_and_what_is_missing_is_used_once_added():
    for needs in every_need():
        advice = advise(needs)
        assert is_stored(advice.spec, ())
        assert len(advice.reasons) >= 2
        if advice.missing:
            assert not is_stored(advice.missing, ())
            then = advise(needs, [advice.missing])
            assert (then.spec, then.missing) == (advice.missing, None)


@pytest.mark.parametrize(
    ("needs", "expected"),
    [
        (Needs(), "appearance"),
        (Needs("associative"), "appearance"),
        (Needs("target"), "composition"),
        (Needs("object"), "appearance"),
        (Needs("object", invariant_to="light_color"), "ratio-m/histogram/manhattan"),
        (Needs(None, invariant_to="light_color"), "ratio-m/histogram/manhattan"),
        (Needs(None, "narrow", ["highlights"]), "hue/clustered-histogram/manhattan"),
        (Needs(None, "narrow", ["highlights"], dark_or_white=True), "composition"),
        (Needs("category", invariant_to="light_color"), "texture"),
    ],
)
def test_picks(needs, expected):
    assert advise(needs).spec == expected


def test_the_table_covers_the_default_set():
    for domain in DOMAINS:
        assert {*VIEWS, *DEFAULT_SPECS} <= {checked_feature(name) for name in measured(domain)}


@pytest.mark.parametrize("answers", [{"goal": "fun"}, {"domain": "wide"}, {"invariant_to": ["weather"]}])
def test_an_unknown_answer_is_refused_with_the_known_ones(answers):
    with pytest.raises(InvalidInputError, match="is one of"):
        Needs(**answers)


def test_specs_are_read_as_people_type_them():
    assert checked_specs([" HSV / pattern_card / Cosine", "hsv/pattern card/cosine"]) == ("hsv/pattern-card/cosine",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "SPACE/FEATURE/MEASURE"),
        ("hsv/histogram", "SPACE/FEATURE/MEASURE"),
        ("hsl/histogram/cosine", "the color space is one of"),
        ("hsv/bars/cosine", "the feature is one of"),
        ("hsv/moments/intersection", "the measure for moments is one of"),
    ],
)
def test_a_bad_spec_names_its_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        checked_specs([text])


def test_added_features_are_limited():
    with pytest.raises(LimitExceededError):
        checked_specs(
            f"{space}/{name}/cosine" for space in ("rgb", "lab", "hsv") for name in ("grid", "moments", "wavelet")
        )
