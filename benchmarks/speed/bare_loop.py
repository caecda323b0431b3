"""The floor: send each document and parse its reply, with no checks, records, cap or scores."""

import http.client
import json
import os
import threading
from urllib.parse import urlsplit

WORKERS = 32


def main() -> None:
    address = urlsplit(os.environ["OPENAI_BASE_URL"])
    headers = {
        "Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}",
        "Content-Type": "application/json",
    }
    lock = threading.Lock()

    def work() -> None:
        connection = http.client.HTTPConnection(address.netloc)
        while True:
            with lock:
                line = documents.readline()
            if not line:
                return
            messages = [{"role": "user", "content": json.loads(line)["text"]}]
            body = json.dumps({"model": "gpt-4o", "messages": messages}).encode()
            connection.request("POST", f"{address.path}/chat/completions", body, headers)
            reply = json.loads(connection.getresponse().read())
            json.loads(reply["choices"][0]["message"]["content"])

    with open("docs.jsonl", "rb") as documents:
        threads = [threading.Thread(target=work) for _ in range(WORKERS)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


if __name__ == "__main__":
    main()
