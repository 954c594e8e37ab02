#include "placement/actions/reclaim.h"

#include "placement/actions/obstacles.h"
#include "placement/actions/preempt.h"
#include "placement/policy/protection.h"

namespace rayberth {
namespace {

class Reclaim : public Action {
 public:
  explicit Reclaim(Review& review)
      : review_(&review), is_of_use_(is_any_reclaimable(review.view.cluster, review.now)) {}

  std::string_view name() const override { return "reclaim"; }

  bool concerns(const Gang& gang) const override { return is_of_use_ && gang.lacks_only_room(); }

  Outcome attempt(const Gang& gang) override {
    Review& review = *review_;
    if (gang.diagnosis()->unreclaimed == review.serial || gang.searches.unreclaimed == review.serial ||
        has_other_obstacle(review.view, gang))
      return {};
    Preemptor preemptor = preemptor_of(review, gang, false);
    preemptor.preempts = false;
    if (!preemptor.reclaims || !review.may_search()) return {};
    Preemption found = plan_preemption(review.view, gang, preemptor, review.now);
    review.charge(review.size(), !found.plan);
    if (!found.plan)
      (!found.found_victims && found.is_general ? gang.diagnosis()->unreclaimed : gang.searches.unreclaimed) =
          review.serial;
    return static_cast<Outcome&&>(found);
  }

 private:
  Review* review_;
  bool is_of_use_;
};

}  // namespace

std::unique_ptr<Action> make_reclaim(Review& review) {
  return std::make_unique<Reclaim>(review);
}

}  // namespace rayberth
