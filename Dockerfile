FROM rust:1-alpine3.22 AS build
RUN apk add --no-cache musl-dev
WORKDIR /source
COPY . .
RUN cargo install --locked --profile dist --path . --root /usr/local

FROM alpine:3.22
# A mounted repository belongs to another user, and git reads none such unless it is marked safe.
RUN apk add --no-cache curl git helm jq kustomize \
    && git config --system --add safe.directory '*' \
    && adduser -D -u 65532 kcheck
COPY --from=build /usr/local/bin/kcheck /usr/local/bin/
# Writable under any --user, for Helm's cache.
ENV HOME=/tmp
USER 65532
WORKDIR /work
ENTRYPOINT ["kcheck"]
CMD ["check"]
