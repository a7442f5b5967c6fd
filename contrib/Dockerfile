# openclaw with the bundled hotfixes. From the root of this repository:
#   docker build -f contrib/Dockerfile --build-arg OPENCLAW_VERSION=2026.3.2 .
FROM node:24-bookworm

RUN apt-get update && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md /usr/src/patcher/
COPY patcher /usr/src/patcher/patcher
COPY patches /usr/src/patcher/patches
RUN python3 -m venv /opt/patcher && /opt/patcher/bin/pip install /usr/src/patcher

ARG OPENCLAW_VERSION=2026.3.2
RUN npm install -g "openclaw@$OPENCLAW_VERSION"
RUN /opt/patcher/bin/patcher --apply && /opt/patcher/bin/patcher status

USER node
CMD ["openclaw", "gateway"]
