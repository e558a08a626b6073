"""Each estimator's name, explanation and objective, by its value of the `method` URL key."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimator:
    label: str
    call: str
    needs: str
    how: str
    objective: str  # TeX
    symbols: str


ESTIMATORS = {
    "ode": Estimator(
        "ODE",
        "fit_ode",
        "a free decay or a measured force",
        "When the force is known, or there is none, the equation fixes the whole motion. Solve it exactly, and adjust "
        "the frequency, the damping, the initial state and the force's gain until the solution meets the samples.",
        r"\min \sum_k (y_k - x(t_k))^2, \quad \ddot{x} + 2\zeta\omega_n\dot{x} + \omega_n^2 x = b f",
        "y is the measurement, f the force and b its gain.",
    ),
    "beam": Estimator(
        "Beam",
        "fit_beam",
        "a free decay at known positions",
        "A beam has many modes, but one stiffness sets all their frequencies, and the supports set their shapes. "
        "So a few sensors are enough to give the stiffness, each mode's damping, and the motion everywhere.",
        r"\min \sum_{j,k} (y_{jk} - u(x_j, t_k))^2, \quad u_{tt} + c u_t + a u_{xxxx} + a b u_{xxxxt} = 0",
        "u is the deflection, a the bending stiffness over the mass per length, and c and b the damping.",
    ),
    "neural-field": Estimator(
        "Neural field",
        "fit_neural_field",
        "a decay, a force or a beam",
        "Nothing is solved here. A small network stands for the motion, and is penalised for missing the samples and "
        "for breaking the equation, whose parameters it learns too. The equation carries it between the sensors.",
        r"\min_{w, \theta} \sum_{j,k} (y_{jk} - u_w(x_j, t_k))^2 + \lambda \sum_i (R_\theta u_w)(x_i, t_i)^2",
        "w are the weights, and R is what the equation with parameters θ leaves over at points i.",
    ),
    "hybrid": Estimator(
        "Hybrid",
        "fit_hybrid",
        "a response and its force",
        "Keep the oscillator, and let a small network learn the part of the spring's force that is not linear. "
        "The learned force is kept only if the data support it, and is known only as far as the structure moved.",
        r"\min \sum_k (y_k - x(t_k))^2, \quad \ddot{x} + 2\zeta\omega_n\dot{x} + \omega_n^2 (x + g_w(x)) = b f",
        "g is the network. It has no value and no slope at rest, so ωₙ is the frequency of small motion.",
    ),
    "flow": Estimator(
        "Flow",
        "flow_posterior",
        "one mode in ambient vibration",
        "A network, trained once on simulated records, bends a normal distribution into the posterior of whatever "
        "record it is given. Weighting its draws by the exact likelihood corrects it, and shows when it is wrong.",
        r"\max_w \sum_i \log q_w(\theta_i | y_i), \quad "
        r"q_w(\theta | y) = N(z) \left| \det \frac{\partial z}{\partial \theta} \right|",
        "θ holds ωₙ, ζ and the noise, and z is the normal variable that the network maps it to, given the record y.",
    ),
}
