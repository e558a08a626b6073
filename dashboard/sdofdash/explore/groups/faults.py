"""The Break the assumptions group: whether the kernel still fits, and what each fault does."""

import math

from sdofdash.explore.analysis import Analysis
from sdofdash.explore.groups import Group
from sdofdash.explore.wording import describe_system
from sdofdash.sources import Settings
from sdofdash.units import counted

EFFECTS = {
    "second_mode": "The kernel has one peak to spend on two modes.",
    "tone": "A tone is a spike in the spectrum, and draws the kernel's peak towards it.",
    "force_memory": "A force with memory is not white: it tilts the spectrum.",
    "cubic": "The spring stiffens in large swings, so the peak really does rise and spread.",
    "accelerometer": "The kernel takes this acceleration for a displacement; identify is told what it is.",
    "anti_alias": "The filter removes the spectrum's tail, which the kernel expects to find.",
    "missing": "The likelihood skips missing samples, so they cost precision and add no bias.",
}
INVITATION = "It assumes one linear mode, a white force and an unfiltered displacement. Break one of these."


def compose(analysis: Analysis, settings: Settings) -> Group:
    fit, nyquist = analysis.fit, math.pi * settings.sample_rate
    truth = describe_system(settings.omega_n, settings.zeta)
    if settings.second_mode:
        truth += f" · {describe_system(settings.second_omega_n, settings.zeta)}"
    if settings.tone:
        truth += f" · tone at {settings.tone_frequency:g} Hz"

    aliased = settings.omega_n > nyquist
    notes = [effect for key, effect in EFFECTS.items() if getattr(settings, key)]
    if aliased:
        notes.insert(0, f"ωₙ lies above Nyquist, {nyquist:.0f} rad/s, and the fit looks only below it.")
        if not settings.anti_alias:
            notes.insert(1, "On the NLML surface, each optimum but the truth's is an alias.")
    elif settings.sample_rate != Settings.sample_rate:
        notes.append(f"Nyquist is at {nyquist:.0f} rad/s. Lower the rate until ωₙ lies above it.")
    if settings.fitted_segments < settings.segments:
        notes.append(f"To stay quick, the record stops after {counted(settings.fitted_segments, 'segment')}.")

    if not fit.adequate:
        verdict = {"misfit": "The kernel no longer fits."}
    elif aliased:
        verdict = {"misfit": "The kernel fits, but at an alias."}
    else:
        verdict = {"fits": "The kernel passes its check."}
    answers = {"true_answer": truth, "kernel_answer": describe_system(fit.omega_n, fit.zeta)}
    return Group(texts={**verdict, **answers, "effects": " ".join(notes) or INVITATION})
