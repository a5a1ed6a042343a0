import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lowtone.readers import load_study
from lowtone.speech.diarization.clusters import Speech
from lowtone.speech.diarization.network import VECTOR
from lowtone.speech.diarization.speakers import find_speakers
from lowtone.speech.diarization.strangers import find_strangers
from lowtone.speech.diarization.voices import TIMBRE, Heard, load_voice_encoder
from lowtone.speech.rows import IN_DOUBT, Word, make_rows, widened
from lowtone.speech.track import CELL, CELL_SECONDS, FileSource, Track, listen

CPU = torch.device("cpu")


def talk(voices, likeness, *, questions=(), seed=0):
    """A sentence of 3 s for each entry of `voices`, each in a slightly different tone, with a pause after it."""
    random, voices = np.random.default_rng(seed), np.asarray(voices)
    centres = random.normal(0, 0.035, (len(voices), VECTOR))
    centres[:, -1] += likeness**0.5
    centres[np.arange(len(voices)), voices] += (1 - likeness) ** 0.5
    vectors = np.repeat(centres, 19, axis=0) + random.normal(0, 0.18, (len(voices) * 19, VECTOR))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    parts = vectors, random.normal(size=(len(vectors), TIMBRE)), np.zeros(len(vectors))
    words = [
        Word(" How are you?" if number in questions else " Fine.", *(np.array([0, 19]) + number * 22) * CELL_SECONDS)
        for number in range(len(voices))
    ]
    return track_of(np.tile(np.arange(22) < 19, len(voices))), Heard(*(x.astype(np.float16) for x in parts)), words


def track_of(speech):
    return Track(list, 0, speech, speech, np.zeros(len(speech), np.float32))


def agreement(found, voices):
    return (found.voices == np.repeat(voices, 19)).mean()


@pytest.mark.parametrize("sentences", [1, 2, 10, 300])
@pytest.mark.parametrize("seed", range(2))
def test_one_voice_with_a_few_questions_is_one_person(sentences, seed):
    assert not find_speakers(*talk([0] * sentences, 1, questions=range(0, sentences, 20), seed=seed)).voices.any()


def test_a_voice_that_changes_once_is_one_person():
    assert not find_speakers(*talk([0] * 30 + [1] * 30, 0.6)).voices.any()


def test_a_voice_that_drifts_to_and_fro_slowly_is_one_person():
    assert not find_speakers(*talk(([0] * 3 + [1] * 3) * 2 + [0] * 3, 0.8)).voices.any()


def test_single_words_that_sound_odd_are_not_another_person():
    track, heard, _ = talk([0] * 60, 0.5)
    odd = np.arange(len(heard.vectors)) % (3 * 19) < 3
    heard.vectors[odd] = talk([1] * 60, 0.5, seed=1)[1].vectors[odd]
    assert not find_speakers(track, heard).voices.any()


def test_another_sitting_after_a_break_is_not_another_person():
    track, heard, _ = talk([0] * 6 + [1] * 4, 0.1)
    assert find_speakers(track, heard).voices.any()
    assert not find_speakers(track_of(np.insert(track.speech, 6 * 22, np.zeros(40, bool))), heard).voices.any()


@pytest.mark.parametrize("turns", [[0, 1, 1], [0, 1, 1, 0, 2], [0, 1, 2, 1, 3]])
@pytest.mark.parametrize("seed", range(3))
def test_up_to_four_voices_are_counted_without_words(turns, seed):
    assert agreement(find_speakers(*talk(turns * 8, 0.5, seed=seed)[:2]), turns * 8) > 0.97


@pytest.mark.parametrize("count", [2, 3, 4])
def test_the_user_can_give_the_count(count):
    assert find_speakers(*talk([0, 1, 2] * 8, 0.8), count).voices.max() == count - 1


@pytest.mark.parametrize("questions", [12, 40, 400])
@pytest.mark.parametrize("seed", range(2))
def test_one_sentence_of_a_third_voice_goes_to_nobody(questions, seed):
    voices = np.array([0, 1, 1, 1] * questions)
    voices[26] = 2
    found = find_speakers(*talk(voices, 0.4, seed=seed))
    assert agreement(found, np.where(voices == 2, IN_DOUBT, voices)) > 0.98
    assert (found.voices[np.repeat(voices, 19) == 2] == IN_DOUBT).all()


@pytest.mark.parametrize("seed", range(4))
def test_three_sentences_of_a_third_voice_are_not_a_main_speakers(seed):
    voices = np.array([0, 1] * 4 + [2] * 3 + [0, 1] * 4)
    speech = Speech(*talk(voices, 0.5, seed=seed))
    assert (find_strangers(speech, np.arange(len(voices)) * 19, voices.clip(max=1)) == (voices == 2)).all()


def test_told_of_three_it_takes_the_brief_voice_and_not_a_lively_ones_other_tone():
    voices = np.array([0, 1, 1, 1] * 40)
    voices[26] = 2
    track, heard, _ = talk(voices, 0.4)
    heard.vectors[np.repeat(np.arange(len(voices)) % 4 == 1, 19), 5] += 0.22
    assert agreement(find_speakers(track, heard, count=3), voices) > 0.98


def test_voices_that_are_hard_to_hear_are_no_strangers_to_themselves():
    voices = [0, 1, 1] * 20
    track, heard, _ = talk(voices, 0.2)
    heard.vectors[:] += np.random.default_rng(0).normal(0, 0.06, (len(voices), VECTOR)).repeat(19, axis=0)
    assert agreement(find_speakers(track, heard), voices) > 0.9


def test_two_at_once_are_in_doubt_unless_it_is_brief():
    track, heard, _ = talk([0, 1, 1] * 8, 0.4)
    heard.overlaps[22:25] = heard.overlaps[100:110] = 0.9
    assert np.flatnonzero(find_speakers(track, heard).voices == IN_DOUBT).tolist() == list(range(100, 110))


def test_bursts_of_crosstalk_show_a_second_person_and_babble_does_not():
    track, heard, _ = talk([0] * 4 + [1] * 4, 0.65)
    assert not find_speakers(track, heard).voices.any()
    heard.overlaps[20:24] = heard.overlaps[120:124] = 0.9
    assert agreement(find_speakers(track, heard), [0] * 4 + [1] * 4) > 0.97
    heard.overlaps[:] = 0.9 * (np.arange(8 * 19) % 8 < 4)
    assert not find_speakers(track, heard).voices.any()


def test_a_similar_voice_that_says_little_is_found_by_its_questions():
    voices = ([0] + [1] * 14) * 14
    track, heard, words = talk(voices, 0.88, questions=range(0, len(voices), 15))
    unheard = find_speakers(track, heard)
    assert unheard.worth_words and not unheard.voices.any()
    assert agreement(find_speakers(track, heard, words), voices) > 0.95


def test_memory_hardly_grows_from_ten_minutes_to_three_hours():
    peaks = []
    for questions in (50, 900):
        track, heard, _ = talk([0, 1, 1, 1] * questions, 0.5)
        tracemalloc.start()
        found = find_speakers(track, heard)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert agreement(found, [0, 1, 1, 1] * questions) > 0.99
    assert peaks[1] < 2 * peaks[0]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 90), st.integers(0, 2), st.sampled_from([None, 2, 4]), st.booleans())
def test_any_sound_gets_a_voice_or_doubt_for_each_cell(cells, seed, count, silent):
    random = np.random.default_rng(seed)
    sound = (random.normal(size=(cells, CELL)) * random.random((cells, 1)) * (not silent)).astype(np.float32)
    track = replace(track_of(random.random(cells) < 0.8), source=lambda: [sound.ravel()])
    voices = find_speakers(track, load_voice_encoder(CPU)(track), count=count).voices
    named = sorted(set(voices) - {IN_DOUBT})
    assert len(voices) == track.speech.sum() and named == list(range(len(named))) and len(named) <= (count or 4)


def test_loudness_makes_no_difference(sides):
    sound, encoder = sides["participant"][: 60 * CELL], load_voice_encoder(CPU)
    speaking = sound.reshape(60, CELL).std(1) > 0.01
    loud, quiet = (encoder.hear([sound * gain], 60).vectors[speaking].astype(float) for gain in (1, 0.02))
    assert ((loud * quiet).sum(1) > 0.99).all()


def test_real_single_speakers_are_not_split(pack):
    for interview in [i for i in load_study(pack("speechocean762")).interviews if i.split == "dev"][::8]:
        track = listen(FileSource(interview.audio, None))
        assert not find_speakers(track, load_voice_encoder(CPU)(track)).voices.any(), interview.id


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(0, 1)), min_size=1, max_size=40), st.data())
def test_rows_keep_every_word_and_cover_every_cell(steps, data):
    cells, voices = np.cumsum([step for step, _ in steps]), np.array([voice for _, voice in steps])
    seconds = (cells[-1] + 0.5) * CELL_SECONDS
    starts = sorted(data.draw(st.lists(st.floats(0, seconds), max_size=30)))
    words = [Word(f" w{n}{'.' * (n % 3 == 0)}", start, start + n % 2) for n, start in enumerate(starts)]
    rows = widened(make_rows(cells, voices, "ab", words), seconds)
    assert " ".join(row.text for row in rows).split() == [word.text.strip() for word in words]
    assert all(0 <= row.start < row.end <= seconds for row in rows)
    assert all(row.end <= following.start for row, following in pairwise(rows))
    for cell, voice in zip(cells, voices, strict=True):
        assert [row.speaker for row in rows if row.start <= (cell + 0.25) * CELL_SECONDS < row.end] == ["ab"[voice]]


def test_a_title_does_not_end_a_sentence():
    ends = [Word(text, 0, 1).ends_sentence for text in (" Dr.", " so...", " tired.", ' why?"', "吗？")]
    assert ends == [False, False, True, True, True]
