# openclaw with the bundled hotfixes. From the root of this repository:
#   docker build -f contrib/Dockerfile --build-arg OPENCLAW_VERSION=2026.3.2 .
FROM node:24-bookworm AS patched

RUN apt-get update && apt-get install -y --no-install-recommends python3-venv
COPY pyproject.toml README.md /usr/src/patcher/
COPY patcher /usr/src/patcher/patcher
COPY patches /usr/src/patcher/patches
RUN python3 -m venv /opt/patcher && /opt/patcher/bin/pip install /usr/src/patcher

ARG OPENCLAW_VERSION=2026.3.2
RUN npm install -g --prefix /opt/openclaw "openclaw@$OPENCLAW_VERSION"
ENV PACKAGE=/opt/openclaw/lib/node_modules/openclaw
RUN /opt/patcher/bin/patcher --apply --root $PACKAGE && /opt/patcher/bin/patcher status --root $PACKAGE

# The same Node and Debian, so that native modules load, but with neither Python nor patcher.
FROM node:24-bookworm-slim

COPY --from=patched /opt/openclaw /opt/openclaw
ENV PATH=/opt/openclaw/bin:$PATH
USER node
CMD ["openclaw", "gateway"]
