FROM debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages
COPY . .
RUN cmake --preset release -DCRDGATE_BUILD_TESTS=OFF \
    && cmake --build build --parallel "$(nproc)" --target crdgate \
    && strip build/crdgate \
    && scripts/assemble-image build/crdgate /image

FROM scratch
LABEL org.opencontainers.image.title="crdgate" \
      org.opencontainers.image.description="Validating admission webhook and CLI for CustomResourceDefinitions" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /image /
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["/usr/bin/crdgate"]
CMD ["serve"]
