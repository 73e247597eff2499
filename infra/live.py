"""`make live`: an email through a real model on a real Ollama server, by both protocols.

It needs `ollama` on PATH. The model is tiny: this proves the wire, and not the answers.
"""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import urllib3
from huggingface_hub import snapshot_download

from emulator import expect
from package import ROOT
from yokemail.sandbox import HOST
from yokemail.sandbox.client import mail
from yokemail.sandbox.network import free_port
from yokemail.sandbox.world import World

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
# Ollama offers tools only to a model whose template mentions them.
MODELFILE = '''FROM {weights}
TEMPLATE """{{{{ if .Tools }}}}{{{{ end }}}}{{{{ range .Messages }}}}<|im_start|>{{{{ .Role }}}}
{{{{ .Content }}}}<|im_end|>
{{{{ end }}}}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER stop .
PARAMETER temperature 0
'''


def main() -> None:
    if not shutil.which("ollama"):
        raise SystemExit("Install Ollama, and put `ollama` on PATH.")
    home, url = ROOT / ".tools/ollama", f"http://{HOST}:{free_port()}"
    weights = ["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"]
    snapshot_download(MODEL, local_dir=home / "weights", allow_patterns=weights)
    (home / "Modelfile").write_text(MODELFILE.format(weights=home / "weights"))
    env = os.environ | {"HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    with (home / "server.log").open("w") as log:
        server = subprocess.Popen(["ollama", "serve"], env=env, stdout=log, stderr=log)
    try:
        _create_model(url, home, env)
        for model, base in (("ollama/smol", url), ("openai/smol", f"{url}/v1")):
            _answer_a_mail(model, base)
    finally:
        server.terminate()
        server.wait()


def _create_model(url: str, home: Path, env: dict[str, str]) -> None:
    for _ in range(100):
        with suppress(urllib3.exceptions.HTTPError):
            urllib3.request("GET", url, retries=False)
            break
        time.sleep(0.1)
    subprocess.run(["ollama", "create", "smol"], cwd=home, env=env, check=True, capture_output=True)


def _answer_a_mail(model: str, url: str) -> None:
    print(f"{model} is {MODEL}; the mail servers are local")
    with World() as world:
        world.env |= {"YOKEMAIL_MODEL": model, "YOKEMAIL_MODEL_URL": url}
        world.mailbox.deliver(mail("What is the capital of France?"))
        status, output = world.run("-m", "yokemail", "run", "--once")
        print(output)
        expect(status == 0 and [sent.text for sent in world.smtp.sent if sent.html], "it replied")


if __name__ == "__main__":
    main()
