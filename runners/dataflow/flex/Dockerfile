# A Dataflow Flex Template. Build it from the root of the module:
#
#   docker build --file runners/dataflow/flex/Dockerfile --tag IMAGE .
#
# For a program of your own that calls cli.Main, add --build-arg PACKAGE=./cmd/yours.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG PACKAGE=./cmd/sheaf
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# A static binary is its own worker, so the launcher needs no Go.
RUN CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -trimpath -o /sheaf "$PACKAGE"

FROM --platform=linux/amd64 gcr.io/dataflow-templates-base/go-template-launcher-base
COPY --from=build /sheaf /dataflow/template/sheaf
ENV FLEX_TEMPLATE_GO_BINARY=/dataflow/template/sheaf
