"""What can speak against a mode."""

from enum import StrEnum


class Doubt(StrEnum):
    """A flag on a mode. Its `name` is for programs, and it reads and prints as its sentence."""

    # These keep a peak out of the modes.
    FAINT = "It stands less than 6 dB above its surroundings."
    NO_OSCILLATOR = "One oscillator does not describe the peak."
    ARTEFACT = "It is over 50 dB weaker than the strongest mode, or over 40 dB weaker than one within an octave."
    FLANK = "It lies on the flank of a far stronger mode, and may be only that one's departure from its model."
    REVERBERATION = "It is no taller than the peaks that echoes and rattles make around it."
    SLOW_MOTION = "It is far slower than the ring-down, and such motion was there before that began."
    FILTER_EDGE = "The spectrum falls away from it faster than a resonance's can, as at a filter's edge."
    PASS_BAND = "It lies by a filter's edge, and may be only the filter's pass band."
    MACHINE_LINE = "It is nearly as narrow as a machine's line, and too faint to show a resonance's skirts."
    TONE_CLUSTER = "It lies in a cluster of tones, and may be what a machine's wandering line leaves."
    PAST_NYQUIST = "It reaches past half the sample rate, so its far side cannot be seen."
    WEAK = "It is weak, and the record tells little of its damping."
    WEAK_AND_BROAD = "It is weak and very broad, as the trace of a force would be."
    BROAD_MISFIT = "It is very broad and not plainly a resonance, as a bump in the spectrum of the force would be."
    IMAGE = "It mirrors a stronger mode about a simple fraction of the sample rate, as resampling would make it."
    PERIODIC = "It is part of a periodic motion that keeps its size while its pace wanders, as a driven one does."
    # These go with a mode.
    ROUGH = "The record is short beside the ring-down, or the peak is faint, so the damping is rough."
    POOR_FIT = "One oscillator fits the peak poorly, so the intervals are widened."
    DECAYS_DISAGREE = "The decays disagree, so the intervals are widened."
    BANDS_DISAGREE = "Wider bands give another damping, so this one describes only the peak itself."
    UNPROVEN = "It is the dominant motion, but the record does not prove that it is a resonance."
    VARIES = "Its damping changes more than twofold with the amplitude, so no one value describes it."
    GUESSED_FORCE = "The force was not named, and another channel in its place would give other modes."
    DOUBLED = "Its middle sinks as it dies, so it may be a swing's height or pull, at twice the swing's own frequency."
    FIRST_ORDER = "It is so overdamped that a first-order response would look the same."
    NO_FALL = "The motion does not fall significantly, so only the upper end of its damping means anything."
    ACCEPTED = "Accepted by the user."
    REJECTED = "Rejected by the user."
