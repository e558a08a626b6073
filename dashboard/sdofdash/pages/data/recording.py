"""What a visitor is told when a recording cannot start, or ends before they stop it."""

_EITHER = {
    "insecure": (
        "Browsers let a page record only over HTTPS, or on the computer that serves it. Ask whoever runs this server "
        "to start it with --certificate and --key. Meanwhile, record with an app such as phyphox and open its file."
    ),
    "hidden": "Recording stopped when this page went to the background. What it had until then is used.",
    "hidden_early": "Recording stopped when this page went to the background, before there was anything to use.",
    "full": "Recording stopped at this server's limit. What it had until then is used.",
}
PROBLEMS = {
    "sound": _EITHER
    | {
        "refused": "The microphone was not allowed. Allow it in the browser's settings for this site, and try again.",
        "absent": "No microphone was found. Connect one, or open a sound file instead.",
        "busy": "The microphone could not be started. Close any other program that is using it, and try again.",
        "silent": "The microphone gave only silence. Is it muted, or has the browser chosen another one?",
        "lost": "Recording stopped when the microphone was disconnected. What it had until then is used.",
        "suspended": "The browser kept its audio paused, so nothing was heard. Try again, and press Start if it shows.",
        "interrupted": "Recording stopped when the browser paused its audio. What it had until then is used.",
        "processed": "This browser would not switch off its noise and echo filters, which can invent modes.",
    },
    "video": _EITHER
    | {
        "insecure": "Browsers give a page the camera only over HTTPS. Film with a camera app, and open its file here.",
        "refused": "The camera was not allowed. Allow it in the browser's settings for this site, and try again.",
        "absent": "No camera was found. Connect one, or open a video file instead.",
        "busy": "The camera could not be started. Close any other program that is using it, and try again.",
        "silent": "The camera gave no pictures. Film for a few swings before you stop.",
        "lost": "Recording stopped when the camera was disconnected. What it had until then is used.",
    },
    "motion": _EITHER
    | {
        "refused": "The motion sensors were not allowed. Allow them in the browser's site settings, and reload.",
        "absent": "This device has no motion sensor that the browser can read. Open this page on a phone.",
        "silent": "The sensors showed no motion at all. Fix the phone to the object, and set it moving.",
    },
}


def describe(sensor: str, problem: str) -> str:
    return PROBLEMS.get(sensor, {}).get(problem, "The recording failed.")
