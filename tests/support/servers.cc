#include "tests/support/servers.h"

#include <gtest/gtest.h>

#include "runtime/base64.h"

namespace rayberth {

Server::Server(std::string command, Strings arguments) : command_(std::move(arguments)) {
  command_.insert(command_.begin(),
                  {rayberth_binary(), std::move(command), "--listen", fmt::format("127.0.0.1:{}", port_),
                   "--metrics-listen", fmt::format("127.0.0.1:{}", metrics_port_)});
}

Server::~Server() {
  if (!process_) return;
  process_->signal(SIGTERM);
  EXPECT_EQ(process_->wait(), 0) << process_->err();
  if (testing::Test::HasFailure())
    fmt::print("Log of {}:\n{}", join(command_, " "), process_->err().substr(0, 20'000));
}

void Server::start(bool until_ready) {
  kill();
  process_ = std::make_unique<Process>(command_);
  const auto up = [&] {
    return !process_->running() ||
           ask(metrics_port_, "GET", until_ready ? "/readyz" : "/healthz").status == 200;
  };
  if (!eventually(up) || !process_->running())
    throw std::runtime_error("the server did not start:\n" + process_->err());
}

double Server::metric(const std::string& series) const {
  std::optional<double> sum;
  for (const std::string& line : split(ask(metrics_port_, "GET", "/metrics").body, '\n')) {
    // A longer name is another metric.
    const size_t name = std::min(series.find_first_of("{ "), series.size());
    if (line.starts_with(series) && (line[name] == '{' || line[name] == ' '))
      sum = sum.value_or(0) + std::stod(line.substr(line.rfind(' ')));
  }
  if (!sum) throw std::runtime_error("there is no series " + series);
  return *sum;
}

Strings Server::series() const {
  Strings all;
  for (const std::string& line : split(trim(ask(metrics_port_, "GET", "/metrics").body), '\n')) {
    if (!line.starts_with('#')) all.push_back(line.substr(0, line.rfind(' ')));
  }
  return all;
}

Strings webhook_arguments(const ControlPlane& plane, const std::string& kubeconfig) {
  return {"--tls-cert",   plane.file("server.crt"),
          "--tls-key",    plane.file("server.key"),
          "--kubeconfig", kubeconfig.empty() ? plane.file("kubeconfig") : kubeconfig};
}

void unregister_webhook(ControlPlane& plane) {
  plane.send("DELETE", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/zz-rayberth");
  eventually([&] {
    const ControlPlane::Reply reply = plane.try_create(
        ray_worker("probe", "metadata: {annotations: {rayberth.io/pack: 'true'}}"), "?dryRun=All");
    return reply.status == 201 && status_of(reply.body, "labels").empty();
  });
}

void register_webhook(ControlPlane& plane, const Server& webhook, Json registration) {
  if (registration.is_null()) registration = load(source_path("manifests/webhook.yaml"));
  for (Json& hook : registration.edit("webhooks").edit_items()) {
    hook.edit("clientConfig") =
        Json::Object{{"url", fmt::format("https://127.0.0.1:{}{}", webhook.port(),
                                         hook["clientConfig"]["service"]["path"].str())},
                     {"caBundle", to_base64(content_of(plane.file("ca.crt")))}};
  }
  unregister_webhook(plane);
  plane.create(registration);
  const auto called = [&] {
    const ControlPlane::Reply reply = plane.try_create(ray_worker("probe"), "?dryRun=All");
    return reply.status == 201 && !status_of(reply.body, "labels").empty();
  };
  if (!eventually(called)) throw std::runtime_error("the API server does not call the webhook");
}

std::string admission_review(const Json& object, const std::string& operation, const Json& old_object) {
  Json review = yaml(
      "{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: u-1, namespace: default}}");
  Json& request = review.edit("request");
  request.edit("kind").edit("kind") = object["kind"];
  request.edit("operation") = operation;
  request.edit("object") = object;
  request.edit("oldObject") = old_object;
  return to_json(review);
}

}  // namespace rayberth
