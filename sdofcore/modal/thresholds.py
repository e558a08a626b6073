"""Every number that decides what `identify` reports, with its reason.

A half-width is a pole's decay rate ζω, and a gain is a rise in log likelihood. Numbers that only set how finely or
how long something is computed, or where a search begins, stay beside that code.
"""

# The scale on which every rule weighs a share of energy: most of it, a minor part, a faint one, and next to none.
MOST, MINOR, FAINT, NEGLIGIBLE_ENERGY = 0.5, 0.1, 0.01, 1e-4
# Gaussian noise never strays this many deviations.
BEYOND_NOISE = 7.0
# Noise alone seldom has this many times its usual power over several bins.
ABOVE_NOISE = 4.0

# Cleaning

# A spike alone makes this share of the prediction errors around it; a knock spreads them.
SPIKE_SHARE = 0.5
# It is a knock's first instant if the motion after it has this many times the power of that before.
KNOCK_JUMP = 9.0
# This many equal samples in a row, amid lively ones, were not measured.
STUCK_SAMPLES = 8
# A rail holds this many times the samples of the level below it. A rounded sine's crest holds at most 2.4 times.
RAIL_CROWDING = 3.0
# A clipped crest is brief. A level that is held for this share of the record was measured.
SETTLED_SHARE = 1 / 12
# Rounding adds a twelfth of its step squared. A channel with under twice that noise is not dithered, so its rounding
# makes lines and peaks of its own; and with under one and a half times that, nothing else is left.
UNDITHERED, ONLY_ROUNDING = 1 / 6, 1 / 8
# Motion this small beside the whole record is the arithmetic's own.
SILENCE = 1e-5
# Gaps of up to this many samples, or of one cycle, are bridged, since the motion is predictable that far.
LONGEST_BRIDGE = 12
# A video's half swings usually miss their usual length, or that less some lost frames, by under this many samples.
WHOLE_FRAME = 0.1
# No frames are put back if this share of them repeat the last.
REPEATED = 0.05
# The step across a lost frame stands out this many times more than other steps do.
LEAP = 4.0

# The search

# The chance that noise alone gives a record one pole. It sets the gain that every pole must earn.
FALSE_ALARM = 0.002
# A pole that earns at least this share of its penalty, and under twice it, is judged again on a wider band.
RETEST_SHARE = 0.25
# No real peak has exactly its model's shape, so a relative misfit this small never buys another pole.
MODEL_ERROR = 0.1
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
# Modes that share a force have lopsided peaks. This is the usual size of a peak's odd part beside its even one.
LOPSIDED = 0.7
# What a peak's model fixes may stray by this share of the peak.
PRIOR_SLACK = 0.1
# An anti-resonance is trusted down to this share of the skirts around it.
NOTCH_DEPTH = 0.1
# Channels are trusted to cancel each other down to this share of their power, and no further.
CANCELLATION = 0.03
# The same in choosing which combinations to fit. Less would cancel a peak's own skirts when modes share a force.
NULLING = 0.2

# What is reported as a mode

# A mode stands this far above its surroundings, as a ratio of powers: 6 dB.
CLEARANCE = 4.0
# A peak with this many times another's height or energy can have made that one.
STRONGER = 4.0
# Echoes and rattles make a forest of true but meaningless peaks. A minor mode must stand 23 dB above the forest within
# this share of its frequency.
REVERBERATION, SURROUNDINGS = 200.0, 0.1
# Such a forest's power differs by this factor between the quarters of a ring-down, as steady noise's does not.
UNEVEN = 3.0
# A peak with this share of the motion and this height over its sides is listed, unless one is already this near.
DOMINANT, DOMINANT_HEIGHT, SAME_PEAK = 0.3, 16.0, 0.15
# An image has under this share of its mode's energy, and its place and decay rate to within the other two.
IMAGE_ENERGY, IMAGE_PLACE, IMAGE_DECAY = 0.25, 0.01, 1.3
# Even above its higher side it rises by this factor, as a filter's corner does not.
CORNER = 1.3
# Few structures have a mode damped more than this, while most forces have a bump that broad.
BROAD = 0.15
# Below the first ζ a peak has valleys beyond its own band, and below the second it could be a machine's line.
LIGHT, NARROW = 0.05, 0.01
# A peak whose skirt holds less than this share of a resonance's belongs to a filter; and one whose
# furthest skirt holds less than the second share lies near a filter's edge.
LEAST_SKIRT, CUT_SKIRT = 0.25, 0.025
# A ring-down with less than this share of the strongest one's energy is among a recording's own artefacts: −50 dB.
DYNAMIC_RANGE = 1e-5
# The same beside a ring-down within an octave, which its own rattles and sidebands surround: −40 dB.
RATTLE = 1e-4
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
# A periodic source's size changes by less than this share while its phase is lost; a random swing's by 0.4.
SOURCE = 0.15
# A subtracted tone may leave this share of its power behind.
TONE_LEFT_OVER = 1e-4
# A peak is a harmonic if its parents' phase explains this share of it: in random vibration, and in a ring-down.
LOCKED_AMBIENT, LOCKED_DECAY = 0.2, 0.85
# Distortion with more than this share of its parent's energy is rare, so such a peak must be locked exactly.
STRONG_HARMONIC, LOCKED_EXACTLY = 0.05, 0.985

# A voice's harmonics, blurred by its wandering pitch, lie within this share of whole multiples.
VOICED = 0.03
# A string's first partials lie within this share of whole multiples of its fundamental.
INHARMONICITY = 0.005

# Free motion

# A free fit of the whole record may leave the first share of its energy, over the square of its fall; after a knock,
# the second. A fit that leaves less than the third is free however little of the record it holds, down to the last.
MOST_UNEXPLAINED, KNOCK_UNEXPLAINED, CLEAN, TAIL = 0.06, 0.5, 3e-3, 0.02
# A force that puts back this share of the motion rules out all but a clean fit. Real decays seem to get up to 0.08.
REFILLED = 0.11
# Knocks that overlap count as this share of the record, so that only a very clean one is free.
OVERLAPPED = 0.005
# An envelope shows less than a fit does, so alone it must be this many times cleaner.
ENVELOPE_ONLY = 9.0
# A stretch that leaves more than this is not worth a closer fit.
HOPELESS = 0.5
# A fall of under this many decay times, over three, counts as that much, so that a barely damped swing can be free.
SLIGHT_FALL = 0.3
# A swing falls if it does so by this many standard errors, and by the second share, which no sensor's gain drifts by.
SIGNIFICANT, LEAST_FALL = 2.5, 0.005
# A later start or a richer equation is taken if it leaves this many times less.
CLEANER = 3.0
# Under the first count of cycles a drift can seem to swing. Under the second, a motion is fitted in time.
FEWEST_CYCLES, BRIEF = 2.0, 4.0

# Ring-downs

# A knock multiplies the power by this within two cycles; a beat, judged over six, never does.
SUDDEN_RISE = 3.0
# A knock that adds no energy still breaks the swing's course by this many times the usual power.
SURPRISE = 16.0
# A knock's force lasts less than this share of its motion. A dull one's may last the second share.
KNOCK, DULL_KNOCK = 0.3, 0.6
# Knocks overlap if this share of the vibration comes while the last one still rings.
OVERLAP = 0.3
# Power under this many times the quietest stretch's is noise.
ABOVE_FLOOR = 2.0
# A drive's power lies within this ratio for half of its energy. A decay's or a random swing's lies within a third.
LEVEL_DRIVE = 0.5
# A drift only falls with frequency, so a vibration must stand this far above some lower frequency.
VALLEY = 1.5
# A crest with this share of another's power is as high. With beats the highest can come late, so the first such counts.
FIRST_CREST = 0.7
# A swing still rings above the first share of its amplitude, and a part lasts if it fills the second of that time.
STILL_RINGING, LASTING = 0.1, 0.5
# A free tail loses at least this share of its amplitude.
DEEP_FALL = 0.4
# No loss speeds up as the swing dies. An envelope whose fall steepens by this factor was faded out or stopped.
FADE = 1.3
# The other channels may change the decay rate that the main one shows by this factor.
SAME_DECAY = 1.5
# A decay rate or a frequency that changes by this share of the rate is seen to change.
VISIBLE_CHANGE = 0.1
# The gain that each further term of a model must earn: a chance of 0.5% without it.
LAW_GAIN = 4.0
# Only a pole with this share of a ring-down's energy is given a law.
LAW_SHARE = 0.1
# A pole spoils a channel's fit if the misfit without it is under this share of that with it.
SPOILED = 0.8
# A kind of loss is named only if it moves the envelope by this share. A wide pendulum's geometry does nearly as much.
LAW_TOLERANCE = 0.015

# Steps

# A step is at least this share of the largest, and this many times the changes just before it.
LEAST_STEP, AFTER_CALM = 0.3, 1.7
# A square wave's levels differ by the height of the edge between them, to within this share.
HELD_LEVEL = 0.25
# A piece with under this share of the channel's power holds no motion.
IDLE = 1e-6
# What comes before a step is left out if it strays by this many deviations, and by this share of the step.
OUTLIER, START_MISFIT = 3.0, 0.1
# A step's start is chosen to fit, so its frequency scatters this many times more than the curvature says.
CHOSEN_START = 1.3
# A step that leaves more than this share is fitted poorly.
POOR_TRANSIENT = 0.01
# An oscillator must beat a first-order response by this many variances. Past this ζ they look the same.
SECOND_POLE, MOST_OVERDAMPED = 25.0, 4.0
# One motion is no misfit of another if it is this many times faster.
FASTER_MODE = 3.0

# Measured forces

# A hammer's pulses hold the first share of their energy in less than the second share of the samples.
PULSE_ENERGY, PULSE_SHARE = 0.9, 0.01
# They push one way: their sum is over this share of the sum of their sizes.
ONE_WAY = 0.5
# A pulse is what exceeds this share of the highest.
PULSE_HEIGHT = 0.1
# A pulse that follows another within this share of the longest wait is the hammer's bounce.
BOUNCE = 1 / 8
# The force has energy where its density is above this share of its highest: −35 dB.
EXCITED = 3e-4
# A force drives the response if it explains this share of it.
DRIVEN = 0.5
# An unnamed channel is the force if its spectrum is level to this factor, and it explains this share of a response.
FLAT, COHERENT = 4.0, 0.9
# Its kurtosis is also under this. Noise has 3, and a sweep 1.5.
KURTOSIS = 4.0
# A force with this share of its power at one frequency can show no resonance.
ONE_FREQUENCY = 0.95
# Midway between a periodic force's lines lies under this share of their power.
BETWEEN_LINES = 0.05

# Intervals

# The bands on which an estimate is repeated, in half-widths either side.
LADDER = (5.0, SEARCH_REACH, 18.0, 36.0, 72.0)
# A pole whose width changes by this factor on another band has become something else.
SAME_POLE = 3.0
# Gaps that take more than this share of a record leak too far for the two widest bands.
LEAKY = 0.01
# No real object holds its damping, and no clock its rate, to better than these shares, however clean the record.
FINEST_DAMPING, FINEST_FREQUENCY = 5e-4, 1e-6
# A band is too wide if a fit as poor has this chance, or the estimate moves by this many standard errors.
MISFIT_CHANCE, DISAGREEMENT = 0.004, 3.3
