"""Every number that decides what `identify` reports, with its reason.

A half-width is a pole's decay rate ζω, and a gain is a rise in log likelihood. Numbers that only set how finely or
how long something is computed, or where a search begins, stay beside that code.
"""

# One power is plainly greater than another at this ratio, which is twice the amplitude.
PLAINLY = 4.0

# Cleaning

# A sample this many deviations from what its neighbours predict is a spike. Gaussian noise never gets so far.
SPIKE_DEVIATIONS = 7.0
# A spike alone makes this share of the prediction errors around it; a knock spreads them.
SPIKE_SHARE = 0.5
# This many equal samples in a row, amid lively ones, were not measured.
STUCK_SAMPLES = 8
# A rail holds this many times the samples of the level below it. A rounded sine's crest holds at most 2.4 times.
RAIL_CROWDING = 3.0
# Rounding adds a twelfth of its step squared. A channel with under twice that noise is not dithered, so its rounding
# makes lines and peaks of its own; and with under one and a half times that, nothing else is left.
UNDITHERED, ONLY_ROUNDING = 1 / 6, 1 / 8
# A ring-down without dither ends at this many rounding steps, below which its envelope is a staircase.
LEAST_STEPS = 1.5
# Motion this small beside the whole record is the arithmetic's own.
SILENCE = 1e-5
# Gaps of up to this many samples, or of one cycle, are bridged, since the motion is predictable that far.
LONGEST_BRIDGE = 12

# The search

# The chance that noise alone gives a record one pole. It sets the gain that every pole must earn.
FALSE_ALARM = 0.002
# A pole that earns at least this share of its penalty, and under twice it, is judged again on a wider band.
SECOND_HEARING = 0.25
# No real peak has exactly its model's shape, so a relative misfit this small never buys another pole.
MODEL_ERROR = 0.1
# A misfit with less than this share of a whole ring-down's energy buys nothing either: −40 dB.
TRIFLE = 1e-4
# Poles are searched for on this many half-widths either side: enough to see the skirts, and little else.
SEARCH_REACH = 9.0
# Poles closer than this many of their summed half-widths are fitted together.
NEIGHBOURLY = 3.0
# Poles closer than this many summed half-widths, with shapes more alike than this MAC, describe one imperfect peak.
RESOLVED, SAME_SHAPE = 0.8, 0.8
# A pole this many times narrower than another is a separate thing, even on top of it.
OTHER_SCALE = 8.0
# Past this there is no peak, only a corner, which a filter makes as well.
MOST_ZETA = 0.55
# A canonical correlation counts above this many times √(size / samples); noise reaches 2.
SUBSPACE_ORDER = 2.3
# Modes that share a force have lopsided peaks. This is the usual size of a peak's odd part beside its even one.
LOPSIDED = 0.7
# Channels are trusted to cancel each other down to this share of their power, and no further.
CANCELLATION = 0.03
# The same in choosing which combinations to fit. Less would cancel a peak's own skirts when modes share a force.
NULLING = 0.2

# What is reported as a mode

# A mode stands this far above its surroundings, as a ratio of powers: 6 dB.
CLEARANCE = 4.0
# Echoes and rattles make a forest of true but meaningless peaks. A minor mode, with less than the first share of the
# strongest one's energy, must stand 23 dB above the forest within the last share of its frequency.
MINOR, REVERBERATION, SURROUNDINGS = 0.1, 200.0, 0.1
# Even above its higher side it rises by this factor, as a filter's corner does not.
CORNER = 1.3
# Few structures have a mode damped more than this, while most forces have a bump that broad.
BROAD = 0.15
# A peak whose skirt holds less than this share of a resonance's belongs to a filter; and one whose
# furthest skirt holds less than the second share lies near a filter's edge.
LEAST_SKIRT, CUT_SKIRT = 0.25, 0.025
# A ring-down that leaves more than this share of its peak unexplained is no single oscillator's.
MOST_MISFIT = 0.15
# A ring-down with less than this share of the strongest one's energy is among a recording's own artefacts: −50 dB.
DYNAMIC_RANGE = 1e-5
# Under a random force, the same for the peaks' heights: −70 dB, below which only a filter's stop band lies.
AMBIENT_RANGE = 1e-7
# Damping whose logarithm has a larger standard error than the first is rough; past the second it is unknown.
ROUGH_DAMPING, UNKNOWN_DAMPING = 0.25, 0.7

# Tones

# The power of random vibration varies by its whole mean. A line whose relative variance is below this is driven.
STEADY = 0.33
# A record of this many decay times shows half of that variance.
SETTLED = 12.0
# Under this many decay times in the record, a peak has no width to measure.
FEWEST_DECAY_TIMES = 1.5
# Few structures are damped less than this, and a wandering machine line looks it.
LINE_ZETA = 0.001
# So a peak that narrow must stand 20 dB above the floor; or 12 dB, if it is seen to have a resonance's skirts.
TOWERING, SKIRTS_SHOWN = 100.0, 16.0
# A machine's speed wanders by up to this share, which scatters its line into a cluster.
WANDERING = 0.01
# A subtracted tone may leave this share of its power behind.
TONE_LEFT_OVER = 1e-4
# A peak is a harmonic if its parents' phase explains this share of it: in random vibration, and in a ring-down.
LOCKED_AMBIENT, LOCKED_DECAY = 0.2, 0.85
# Distortion with more than this share of its parent's energy is rare, so such a peak must be locked exactly.
STRONG_HARMONIC, LOCKED_EXACTLY = 0.05, 0.985

# A string's first partials lie within this share of whole multiples of its fundamental.
INHARMONICITY = 0.005

# Free decays

# A knock multiplies the power by this within two cycles; a beat, judged over six, never does.
SUDDEN_RISE = 3.0
# A ring-down brings a tenth of its energy in 0.025, and half in 0.17, of the time that the other half takes. A record
# within these shares is one knock. A steady vibration has 0.18 and 1.
KNOCK_RISE, KNOCK_HALF = 0.1, 0.3
# A random force builds a swing up about as slowly as it dies. A rise from rest within this share of the time that half
# the energy takes is a knock's.
LEAP = 0.1
# A drift only falls with frequency, so a vibration must stand this far above some lower frequency.
VALLEY = 1.5
# With beats the highest crest can come late, so a ring-down begins at the first with this share of its power.
FIRST_CREST = 0.7
# Ring-downs hold at least this share of the vibration, or the record is ambient.
RINGING_SHARE = 0.7
# Knocks with less than this share of the strongest one's power are passed over.
FAINT_KNOCK = 0.01
# A ring-down's envelope holds this share of its own running maximum. Full beats leave 0.5, and random vibration less.
STEADY_FALL = 0.42
# A free decay leaves at most this share of its energy unexplained, after three decay times; less before.
MOST_UNEXPLAINED = 0.06
# An amplitude that falls by less than this share is a tone's.
LEAST_FALL = 0.005
# A later start is taken if it leaves this many times less unexplained: the hand or the force was still acting.
CLEANER_START = 3.0
# No loss speeds up as the swing dies. An envelope whose fall steepens by this factor was faded out or stopped.
FADE = 1.3
# The gain that each term of an amplitude law must earn: a chance of 0.5% without it.
LAW_GAIN = 4.0
# A kind of loss is named only if it moves the envelope by this share. A wide pendulum's geometry does nearly as much.
LAW_TOLERANCE = 0.015

# Measured forces

# A hammer's pulses hold the first share of their energy in less than the second share of the samples.
PULSE_ENERGY, PULSE_SHARE = 0.9, 0.01
# A pulse that follows another within this share of the longest wait is the hammer's bounce.
BOUNCE = 1 / 8
# The force has energy where its density is above this share of its highest: −35 dB.
EXCITED = 3e-4
# A force drives the response if it explains this share of it.
DRIVEN = 0.5

# Intervals

# The bands on which an estimate is repeated, in half-widths either side.
LADDER = (5.0, SEARCH_REACH, 18.0, 36.0, 72.0)
# A pole whose width changes by this factor on another band has become something else.
SAME_POLE = 3.0
# Gaps that take more than this share of a record leak too far for the two widest bands.
LEAKY = 0.01
# No real object holds its damping to better than this share, however clean its record.
FINEST_DAMPING = 5e-4
# A band is too wide if a fit as poor has this chance, or the estimate moves by this many standard errors.
MISFIT_CHANCE, DISAGREEMENT = 0.004, 3.3
FAINT = 0.01
ABOVE_FLOOR = 2.0
SURPRISE = 16.0
NEGLIGIBLE_ENERGY = 1e-4
DEEP_FALL = 0.4
MOST = 0.5
FEWEST_CYCLES = 2.0
SLIGHT_FALL = 0.3
CLEANER = 3.0
SECOND_POLE = 25.0
MOST_OVERDAMPED = 4.0
OUTLIER = 3.0
SETTLED_SHARE = 1 / 12
KNOCK = 0.35
OVERLAP = 0.3
KNOCK_UNEXPLAINED = 0.5
DOMINANT = 0.3
START_MISFIT = 0.1
CLEAN = 3e-3
TAIL = 0.02
SOURCE = 0.15
ONE_FREQUENCY = 0.95
FLAT = 4.0
IMAGE_ENERGY = 0.25
BRIEF = 4.0
SIGNIFICANT = 2.5
