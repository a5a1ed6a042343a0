"""Train the weights of lowtone.speech.diarization.network.

    python scripts/train_voice_encoder.py data/speechocean762 librispeech

It hears the train split of speechocean762, and a folder of LibriSpeech's FLAC files (both CC BY 4.0). The weights that
ship had one file from each of the 251 readers of train-clean-100. It takes about eight minutes on one core with
bfloat16. Runs differ, so check new weights with scripts/measure_speakers.py on the dev split.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import scipy.linalg
import soxr
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional

from lowtone.readers import load_study
from lowtone.readers.audio.stream import stream_audio
from lowtone.speech.activity import RATE, speech_spans
from lowtone.speech.diarization.network import (
    FFT,
    HIDDEN,
    VECTOR,
    WEIGHTS,
    VoiceNetwork,
    frame_powers,
    mel_spectra,
)
from lowtone.speech.track import CELL

SPEEDS = (0.82, 0.91, 1.0, 1.1, 1.2)  # each makes another voice of the same person
CELLS = 8  # of an example
LENGTH = CELLS * CELL
STEPS, BATCH, OVERLAID = 4000, 72, 8  # so many of a batch have a second voice laid over them
EMBEDDING, ROOMS = 128, 3000
HERTZ = np.fft.rfftfreq(LENGTH, 1 / RATE)


def read_voices(pack, librispeech):
    files = defaultdict(list)
    for interview in load_study(pack).interviews:
        if interview.split == "train":
            files[pack, interview.subject] += interview.audio
    for path in sorted(librispeech.rglob("*.flac")):
        files[librispeech, path.name.partition("-")[0]].append(path)
    voices = []
    for paths in files.values():
        sound = np.concatenate(list(stream_audio(paths, RATE)))
        speech = np.concatenate([sound[int(start * RATE) : int(end * RATE)] for start, end in speech_spans(sound)])
        if len(speech) > 4 * RATE:
            voices += [torch.from_numpy(soxr.resample(speech, RATE * speed, RATE, "LQ")).half() for speed in SPEEDS]
    return voices


def colour(random, decibels):
    return 10 ** (np.interp(HERTZ, [0, 250, 600, 1500, 3500, 8000], random.normal(0, decibels, 6)) / 20)


def some_room(random):
    """The spectrum of an echo, a microphone's colour and a telephone line, each by chance."""
    response = np.ones(len(HERTZ), np.complex64)
    if random.random() < 0.5:
        echo = random.standard_normal(8000) * 10 ** (-3 * np.arange(8000) / RATE / random.uniform(0.1, 0.7))
        echo *= 10 ** (-random.uniform(-3, 15) / 20) / np.linalg.norm(echo)
        echo[0] = 1
        response *= np.fft.rfft(echo, LENGTH)
    if random.random() < 0.7:
        response *= colour(random, 3.5)
    if random.random() < 0.2:
        response *= np.interp(HERTZ, [100, 300, 3400, 3900], [0.03, 1, 1, 0])
    return torch.from_numpy(response)


def some_noise(random):
    spectrum = np.fft.rfft(random.standard_normal(LENGTH)) / (HERTZ + 50) ** random.uniform(0, 1) * colour(random, 4)
    noise = np.fft.irfft(spectrum)
    return torch.from_numpy(noise / noise.std() / 10 ** random.uniform(0.4, 1.75) * (random.random() < 0.6)).float()


def at_other_pitches(powers):
    """The harmonics move and the formants stay. Readers keep to one pitch, and people in talk do not."""
    bins, logs = torch.arange(FFT // 2 + 1), (powers + 1e-8).log()
    smooth = torch.linalg.qr(torch.cos(torch.outer(bins + 0.5, torch.arange(28)) * torch.pi / len(bins)))[0]
    envelope = logs @ smooth @ smooth.T
    places = (bins * (0.13 * torch.randn(len(powers), 1, 1)).exp()).round().long().clamp(max=len(bins) - 1)
    return (envelope + (logs - envelope).gather(2, places.expand_as(logs))).exp()


def levelled(sounds):
    return sounds / (sounds.square().mean(1, keepdim=True).sqrt() + 1e-6)


class Examples:
    def __init__(self, voices):
        self.voices, self.random = voices, np.random.default_rng(0)
        self.rooms = torch.stack([some_room(self.random) for _ in range(ROOMS)])
        self.noises = torch.stack([some_noise(self.random) for _ in range(ROOMS)])

    def __call__(self, who, overlaid=0):
        """Spectra of these voices, and the cells in which the first few have a second voice as well."""
        starts = self.random.integers([len(self.voices[voice]) - LENGTH for voice in who])
        sounds = [self.voices[voice][start : start + LENGTH] for voice, start in zip(who, starts, strict=True)]
        sounds = levelled(torch.stack(sounds).float())
        since = torch.arange(CELLS) - torch.randint(-4, 6, (len(who), 1))
        both = (since >= 0) & (since < torch.randint(5, 12, (len(who), 1)))
        both[overlaid:] = False
        gains = both[:overlaid].repeat_interleave(CELL, 1) * 10 ** (torch.rand(overlaid, 1) * 0.6 - 0.4)
        sounds[:overlaid] += sounds[len(who) - overlaid :] * gains
        rooms, noises = (bank[torch.randint(ROOMS, (len(who),))] for bank in (self.rooms, self.noises))
        powers = frame_powers(levelled(torch.fft.irfft(torch.fft.rfft(sounds) * rooms)) + noises)
        powers[::3] = at_other_pitches(powers[::3])
        return mel_spectra(powers).bfloat16(), both.float()


def train(network, embed, examples):
    """Tell the voices apart from each example and from its halves, by cosine with a margin."""
    centres = nn.Parameter(torch.randn(len(examples.voices), EMBEDDING) * 0.05)
    matrices = [*list(network.kernels)[1:], embed[1].weight]
    others = [network.kernels[0], centres, *nn.ModuleList([network.norms, network.overlap, embed[0]]).parameters()]
    # Muon gets as far as AdamW in a fraction of the steps.
    optimisers = (
        torch.optim.Muon(matrices, weight_decay=0.1, momentum=0.9, ns_steps=3, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.05, fused=True),
    )
    chances = np.sqrt([len(voice) for voice in examples.voices])
    for step in range(STEPS):
        done, who = step / STEPS, examples.random.choice(len(chances), BATCH, p=chances / chances.sum())
        spectra, both = examples(who, OVERLAID)
        hidden = network(spectra)
        halves = embed(hidden[OVERLAID:].reshape(-1, CELLS // 2, HIDDEN).mean(1)).view(-1, 2, EMBEDDING)
        embedded = torch.cat([*halves.unbind(1), halves.sum(1)])
        voices = torch.from_numpy(who[OVERLAID:]).repeat(3)
        cosines = functional.normalize(embedded) @ functional.normalize(centres).T
        cosines = cosines.scatter_add(1, voices[:, None], torch.full((len(voices), 1), -0.15 * min(1, 3 * done)))
        loss = functional.cross_entropy(24 * cosines, voices)
        (loss + 6 * functional.binary_cross_entropy_with_logits(network.overlap(hidden)[..., 0], both)).backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 7e-3 * min(0.02 + done / 0.02, 1, (1 - done) / 0.8)
            optimiser.step()
            optimiser.zero_grad()
        if step % 200 == 0:
            print(f"step {step} of {STEPS}: loss {loss.item():.2f}", flush=True)


@torch.no_grad()
def fit_voice_layer(network, embed, examples):
    """The directions in which voices differ most, scaled so that half an example of one voice varies alike in each."""
    batches = np.array_split(np.arange(len(examples.voices)).repeat(4), len(examples.voices) // 16)
    halves = torch.cat([network(examples(who)[0]).reshape(-1, CELLS // 2, HIDDEN).mean(1) for who in batches])
    out = embed[1].weight * embed[0].weight / (embed[0].running_var + embed[0].eps).sqrt()
    embedded = (halves @ out.T).view(len(examples.voices), -1, EMBEDDING).double()
    centres = embedded.mean(1)
    within = torch.cov((embedded - centres[:, None]).flatten(0, 1).T)
    within += 0.01 * within.diagonal().mean() * torch.eye(EMBEDDING)
    directions = torch.from_numpy(scipy.linalg.eigh(torch.cov(centres.T).numpy(), within.numpy())[1]).flip(1)
    network.voice.weight.copy_(directions[:, :VECTOR].T.float() @ out)
    network.voice.bias.copy_(-network.voice.weight @ halves.mean(0))


def fit(voices):
    torch.manual_seed(0)
    network, examples = VoiceNetwork(), Examples(voices)
    for kernel in network.kernels:
        nn.init.normal_(kernel, std=kernel.shape[1] ** -0.5)
    embed = nn.Sequential(nn.BatchNorm1d(HIDDEN), nn.Linear(HIDDEN, EMBEDDING, bias=False))
    train(network, embed, examples)
    fit_voice_layer(network.eval(), embed, examples)
    return {name: value.half() if value.ndim == 2 else value for name, value in network.state_dict().items()}


if __name__ == "__main__":
    save_file(fit(read_voices(Path(sys.argv[1]), Path(sys.argv[2]))), WEIGHTS)
