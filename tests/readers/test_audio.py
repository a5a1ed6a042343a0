import csv
import os
import socket
import tracemalloc

import av
import numpy as np
import pytest

from lowtone.errors import InputError
from lowtone.readers import limits
from lowtone.readers.audio.stream import probe, stream_audio
from lowtone.readers.checks.sound import measure


def tone(hertz, rate, seconds=1):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def heard(paths, rate=16000, **options):
    return np.concatenate(list(stream_audio(paths, rate, **options)))


def pitch(samples, rate=16000):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


def encode(path, codec, samples, rate, container=None, **tags):
    with av.open(str(path), "w", format=container) as output:
        output.metadata.update(tags)
        stream = output.add_stream(codec, rate=rate, layout="mono")
        stream.bit_rate = 64_000
        frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "flt", "mono")
        frame.sample_rate = rate
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.mark.parametrize("name", ["talk.m4a", "talk.mka"])
def test_a_title_in_an_old_encoding_does_not_stop_the_sound(tmp_path, name):
    path = encode(tmp_path / name, "aac", tone(440, 16000), 16000, title="Gespraech")
    assert b"Gespraech" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Gespraech", "Gespräch ".encode("latin-1")))
    assert pitch(heard([path])) == pytest.approx(440, abs=2)


def test_every_sample_format_is_read_or_refused_by_name(pack):
    folder = pack("formats")
    rows = [
        row for row in csv.DictReader((folder / "manifest.csv").read_text().splitlines()) if "audio/" in row["file"]
    ]
    assert len(rows) == 18
    for row in rows:
        path = folder / row["file"]
        if row["codec"] == "none":
            with pytest.raises(InputError, match=f"{path.name} has no audio track"):
                probe(path)
            continue
        expected = (float(row["seconds"] or 0.01), int(row["sample_rate"] or 44100), int(row["channels"] or 2))
        assert probe(path) == pytest.approx(expected, abs=0.002)
        assert len(heard([path])) / 16000 == pytest.approx(expected[0], abs=0.002)


def test_one_speech_in_several_codecs_sounds_the_same(pack):
    folder = pack("formats") / "audio"
    reference = heard([folder / "speech_pcm16.wav"])
    for name in ("speech_pcm24.wav", "speech_float32.wav"):
        assert np.corrcoef(reference, heard([folder / name])[: len(reference)])[0, 1] > 0.95


@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_tone_keeps_its_pitch_and_length_at_any_rate(record, rate):
    samples = heard([record("tone.wav", tone(440, rate, 2), rate=rate)], 8000)
    assert (len(samples), pitch(samples, 8000), samples.dtype) == (16000, 440, np.float32)


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.mp4", "aac"), ("a.mp3", "mp3"), ("a.webm", "libopus")]
)
def test_compressed_files_need_no_ffmpeg_program(tmp_path, monkeypatch, name, codec):
    monkeypatch.setenv("PATH", "")
    samples = heard([encode(tmp_path / name, codec, tone(440, 48000, 7), 48000)])
    assert len(samples) / 16000 == pytest.approx(7, abs=0.05)
    assert pitch(samples) == pytest.approx(440, abs=1)


@pytest.mark.parametrize(
    ("suffix", "codec"),
    [
        *(("aiff", "pcm_s16be"), ("caf", "alac"), ("au", "pcm_mulaw"), ("w64", "pcm_s24le"), ("wav", "adpcm_ima_wav")),
        *(("mov", "aac"), ("3gp", "aac"), ("mkv", "libopus"), ("avi", "mp3"), ("wma", "wmav2"), ("mpg", "mp2")),
        *(("mts", "ac3"), ("flv", "aac")),
    ],
)
def test_further_containers(tmp_path, suffix, codec):
    samples = heard([encode(tmp_path / f"a.{suffix}", codec, tone(440, 48000, 2), 48000)])
    assert (len(samples) / 16000, pitch(samples) / 440) == pytest.approx((2, 1), rel=0.04)


def test_a_rate_that_changes_inside_a_file_keeps_pitch_and_length(tmp_path, write):
    parts = [encode(tmp_path / f"{rate}.aac", "aac", tone(440, rate, 2), rate, "adts") for rate in (48000, 32000)]
    samples = heard([write("joined.aac", b"".join(part.read_bytes() for part in parts))])
    assert len(samples) / 16000 == pytest.approx(4, abs=0.15)
    assert pitch(samples[-16000:]) == pytest.approx(440, abs=2)


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_channel_can_be_chosen_and_a_silent_one_loses_no_speech(record, suffix):
    both = record(f"both.{suffix}", np.stack([tone(200, 16000), tone(500, 16000)], axis=1))
    assert [pitch(heard([both], channel=channel)) for channel in (0, 1)] == [200, 500]
    assert pitch(heard([record(f"right.{suffix}", np.stack([np.zeros(16000), tone(500, 16000)], axis=1))])) == 500
    with pytest.raises(InputError, match="has no channel 3"):
        heard([both], channel=2)


def test_eight_channels_keep_their_order(record):
    path = record("array.flac", np.stack([tone(100 * (index + 1), 16000) for index in range(8)], axis=1))
    assert [pitch(heard([path], channel=index)) for index in range(8)] == list(range(100, 900, 100))


def test_several_files_are_one_timeline(record):
    samples = heard([record("1.wav", tone(200, 44100), rate=44100), record("2.flac", tone(500, 8000), rate=8000)])
    assert (len(samples), pitch(samples[:16000]), pitch(samples[16000:])) == (32000, 200, 500)


def test_a_header_that_the_recorder_never_finished(record, write):
    data = bytearray(record("whole.wav", tone(440, 16000, 2)).read_bytes())
    data[4:8] = data[40:44] = bytes(4)
    assert probe(write("unfinished.wav", bytes(data))).seconds == 2


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_a_file_that_was_cut_off_is_reported(record, write, suffix):
    data = record(f"whole.{suffix}", seconds=20).read_bytes()
    assert "cut off" in measure(write(f"half.{suffix}", data[: len(data) // 2]), None).faults[0]


@pytest.mark.parametrize("content", [b"", b"not sound at all" * 100, b"RIFF" + bytes(100)])
def test_what_is_not_sound_is_refused_by_name(write, content):
    with pytest.raises(InputError, match=r"broken\.wav cannot be decoded"):
        probe(write("broken.wav", content))


def test_samples_that_are_not_numbers_are_refused(record):
    with pytest.raises(InputError, match="not numbers"):
        heard([record("nan.wav", np.array([0, np.nan, 0]), subtype="FLOAT")])


@pytest.mark.parametrize("name", ["list.mp3", "list.m3u8", "list.ffconcat", "list.mp4"])
def test_a_playlist_opens_no_other_file_and_no_address(tmp_path, write, monkeypatch, name):
    encode(tmp_path / "other.aac", "aac", tone(440, 48000), 48000, "adts")
    monkeypatch.chdir(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as own_server:
        own_server.setblocking(False)
        address = f"http://127.0.0.1:{own_server.getsockname()[1]}/other.aac"
        for target in ("other.aac", address):
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n"
            for playlist in (hls, f"ffconcat version 1.0\nfile '{target}'\n"):
                with pytest.raises(InputError, match="cannot be decoded"):
                    probe(write(name, playlist))
        with pytest.raises(InputError, match="cannot be opened"):
            probe(address)
        with pytest.raises(BlockingIOError):
            own_server.accept()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe.wav")
    with pytest.raises(InputError, match="not an ordinary file"):
        probe(tmp_path / "pipe.wav")


@pytest.mark.parametrize("suffix", ["wav", "mp3"])
def test_the_limit_on_duration_holds_whether_or_not_the_header_states_it(record, monkeypatch, suffix):
    path = record(f"long.{suffix}", seconds=8)
    monkeypatch.setattr(limits, "MAX_HOURS", 0.001)
    with pytest.raises(InputError, match=r"limit of 0\.001 hours"):
        probe(path)


def test_rates_and_channels_past_their_limits(record):
    with pytest.raises(InputError, match="outside the limits"):
        probe(record("slow.wav", np.zeros(100), rate=1))
    with pytest.raises(InputError, match="32 channels"):
        probe(record("wide.wav", np.zeros((10, 33))))


@pytest.mark.parametrize("suffix", ["wav", "flac"])
def test_memory_does_not_grow_with_length(record, suffix):
    def peak(minutes):
        path = record(f"{minutes}.{suffix}", np.zeros(8000 * 60 * minutes, np.int16), rate=8000)
        tracemalloc.start()
        measure(path, None)
        assert sum(map(len, stream_audio([path], 16000))) == 16000 * 60 * minutes
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(2) * 1.5 > peak(30)


def encode_tracks(path, codec, tracks, rate=48000):
    """Each track is a list of (second at which it starts, samples)."""
    with av.open(str(path), "w") as output:
        streams = [output.add_stream(codec, rate=rate, layout="mono") for _ in tracks]
        for stream, pieces in zip(streams, tracks, strict=True):
            for start, samples in pieces:
                for done in range(0, len(samples), 960):
                    frame = av.AudioFrame.from_ndarray(samples[None, done : done + 960].astype("f"), "flt", "mono")
                    frame.sample_rate, frame.pts = rate, round(start * rate) + done
                    output.mux(stream.encode(frame))
            output.mux(stream.encode(None))
    return path


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mkv", "pcm_u8"), ("a.mp4", "libopus")])
def test_a_late_start_and_a_gap_keep_their_seconds(tmp_path, name, codec):
    path = encode_tracks(tmp_path / name, codec, [[(2, tone(200, 48000)), (9, tone(500, 48000))]])
    seconds = np.resize(heard([path]), 160_000).reshape(10, -1)
    assert probe(path).seconds == pytest.approx(10, abs=0.05)
    assert np.flatnonzero(seconds.std(axis=1) > 0.1).tolist() == [2, 9]
    assert (pitch(seconds[2]), pitch(seconds[9])) == (200, 500)


def test_a_gap_past_the_limit_is_refused_at_once(tmp_path):
    path = encode_tracks(tmp_path / "a.webm", "libopus", [[(0, tone(200, 48000)), (13 * 3600, tone(200, 48000))]])
    with pytest.raises(InputError, match="limit of 12 hours"):
        probe(path)


def test_each_track_is_a_channel(tmp_path):
    path = encode_tracks(tmp_path / "a.mkv", "libopus", [[(0, tone(200, 48000, 2))], [(3, tone(500, 48000, 9))]])
    assert probe(path) == pytest.approx((12, 48000, 2), abs=0.05)
    first, second = (heard([path], channel=channel) for channel in (0, 1))
    assert (pitch(first[:16000]), pitch(second[-16000:])) == (200, 500)
    assert not first[-16000:].any() and not second[:16000].any()


@pytest.mark.parametrize("gains", [(1, -1), (1, -1, 1, -1)])
def test_opposed_channels_do_not_cancel(record, gains):
    mono = heard([record("mono.wav", seconds=30)])
    assert heard([record("opposed.wav", np.outer(mono, gains), subtype="FLOAT")]) == pytest.approx(mono, abs=1e-6)
