#include "reduce/search/beliefs/blame.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <utility>

namespace spvshrink::reduce {
namespace {

// As good as certain.
constexpr double kMostWeight = 20;

Grouped<uint32_t> transposed(size_t keys, const Grouped<uint32_t>::Pairs& pairs) {
  Grouped<uint32_t>::Pairs swapped;
  swapped.reserve(pairs.size());
  for (const auto& [key, value] : pairs) swapped.emplace_back(value, key);
  return {keys, swapped};
}

// The chance that the one to blame for a clause is not among suspects with this share. Shares are approximate, so their
// sum may pass 1 before the clause is whole.
double blame_lies_elsewhere(double share) {
  constexpr double kLeastChance = 0.002;
  return std::max(1 - share, kLeastChance);
}

}  // namespace

Blame::Blame(size_t suspects, std::span<const Clause> clauses)
    : atom_of_(suspects), atoms_(1), implied_(clauses.size()) {
  // Each clause splits the atoms that it touches. A part that takes all of its atom leaves that empty, which is
  // harmless.
  std::vector<uint32_t> part_of(1);
  for (const Clause& clause : clauses) {
    assert(!clause.empty());
    const size_t first_new = part_of.size();
    for (const Suspect suspect : clause) {
      const uint32_t atom = atom_of_[suspect];
      assert(atom < first_new);
      if (part_of[atom] < first_new) {
        part_of[atom] = static_cast<uint32_t>(part_of.size());
        part_of.push_back(0);
      }
      atom_of_[suspect] = part_of[atom];
    }
  }
  atoms_.resize(part_of.size());
  for (const uint32_t atom : atom_of_) ++atoms_[atom].size;

  Grouped<uint32_t>::Pairs pairs;
  std::vector<size_t> last_clause(atoms_.size(), SIZE_MAX);
  for (uint32_t clause = 0; clause < clauses.size(); ++clause)
    for (const Suspect suspect : clauses[clause])
      if (std::exchange(last_clause[atom_of_[suspect]], clause) != clause)
        pairs.emplace_back(clause, atom_of_[suspect]);
  find_implied({clauses.size(), pairs}, transposed(atoms_.size(), pairs));
  std::erase_if(pairs, [&](const auto& pair) { return implied_[pair.first]; });
  atoms_of_ = {clauses.size(), pairs};
  clauses_of_ = transposed(atoms_.size(), pairs);
}

// Of two equal clauses, the first implies the second.
void Blame::find_implied(const Grouped<uint32_t>& atoms_of, const Grouped<uint32_t>& clauses_of) {
  std::vector<uint32_t> shared(implied_.size());
  for (uint32_t clause = 0; clause < implied_.size(); ++clause) {
    if (implied_[clause]) continue;
    for (const uint32_t atom : atoms_of[clause])
      for (const uint32_t other : clauses_of[atom])
        if (++shared[other] == atoms_of[clause].size() && other != clause) implied_[other] = true;
    for (const uint32_t atom : atoms_of[clause])
      for (const uint32_t other : clauses_of[atom]) shared[other] = 0;
  }
}

// Belief propagation. A clause multiplies an atom's odds by one over the chance that its other atoms satisfy it. That
// is exact where clauses and atoms form no cycle, which bisection rarely makes.
std::vector<double> Blame::odds_of_atoms(const std::vector<double>& atom_weights) const {
  constexpr int kRounds = 5;
  constexpr double kTiny = 1e-12;
  std::vector<double> odds(atoms_.size());
  for (size_t atom = 0; atom < odds.size(); ++atom) odds[atom] = std::expm1(std::min(atom_weights[atom], kMostWeight));
  size_t edges = 0;
  for (size_t clause = 0; clause < atoms_of_.keys(); ++clause) edges += atoms_of_[clause].size();
  std::vector<double> factors(edges, 1);
  std::vector<double> weights_elsewhere;  // Of a clause's atoms, by what the other clauses say.
  for (int round = 0; round < kRounds; ++round) {
    for (size_t clause = 0, first_edge = 0; clause < atoms_of_.keys(); first_edge += atoms_of_[clause++].size()) {
      const std::span<const uint32_t> atoms = atoms_of_[clause];
      weights_elsewhere.resize(atoms.size());
      double total = 0;
      for (size_t at = 0; at < atoms.size(); ++at) {
        odds[atoms[at]] /= factors[first_edge + at];
        weights_elsewhere[at] = std::min(std::log1p(odds[atoms[at]]), kMostWeight);
        total += weights_elsewhere[at];
      }
      for (size_t at = 0; at < atoms.size(); ++at) {
        const double factor = -1 / std::expm1(-std::max(total - weights_elsewhere[at], kTiny));
        // Odds that are as good as certain need not grow, and must not overflow.
        factors[first_edge + at] = odds[atoms[at]] > 1 / kTiny ? 1 : factor;
        odds[atoms[at]] *= factors[first_edge + at];
      }
    }
  }
  return odds;
}

void Blame::weigh(std::vector<float> weights) {
  assert(weights.size() == atom_of_.size());
  weights_ = std::move(weights);
  std::vector<double> atom_weights(atoms_.size());
  for (size_t suspect = 0; suspect < weights_.size(); ++suspect) atom_weights[atom_of_[suspect]] += weights_[suspect];
  std::vector<double> clause_weights(atoms_of_.keys());
  for (size_t clause = 0; clause < clause_weights.size(); ++clause)
    for (const uint32_t atom : atoms_of_[clause]) clause_weights[clause] += atom_weights[atom];

  const std::vector<double> odds = odds_of_atoms(atom_weights);
  for (size_t atom = 1; atom < atoms_.size(); ++atom) {
    const std::span<const uint32_t> clauses = clauses_of_[atom];
    if (clauses.empty()) continue;
    assert(atom_weights[atom] > 0);
    const double share = std::max(0.0, -std::expm1(atom_weights[atom] - std::log1p(odds[atom])));
    atoms_[atom].share_per_weight = share / atom_weights[atom];
    atoms_[atom].surprise_per_weight = share / std::expm1(atom_weights[atom]);
    atoms_[atom].tightest_clause = *std::min_element(
        clauses.begin(), clauses.end(), [&](uint32_t a, uint32_t b) { return clause_weights[a] < clause_weights[b]; });
  }
}

Blame::Risk::Risk(const Blame& blame)
    : blame_(blame),
      is_member_(blame.atom_of_.size()),
      members_in_atom_(blame.atoms_.size()),
      weight_in_atom_(blame.atoms_.size()),
      atoms_in_clause_(blame.implied_.size()),
      share_in_clause_(blame.implied_.size()) {}

// The shares within one clause exclude each other, so they add up. Those of different clauses are independent.
void Blame::Risk::add(Suspect suspect) {
  if (is_member_[suspect]) return;
  is_member_[suspect] = true;
  members_.push_back(suspect);
  weight_ += blame_.weight(suspect);
  const uint32_t atom = blame_.atom_of_[suspect];
  if (blame_.clauses_of_[atom].empty()) return;
  double& share = share_in_clause_[blame_.atoms_[atom].tightest_clause];
  unblamed_ /= blame_lies_elsewhere(share);
  const double before = std::expm1(std::min(weight_in_atom_[atom], kMostWeight));
  weight_in_atom_[atom] += blame_.weight(suspect);
  share +=
      blame_.atoms_[atom].surprise_per_weight * (std::expm1(std::min(weight_in_atom_[atom], kMostWeight)) - before);
  unblamed_ *= blame_lies_elsewhere(share);
  if (++members_in_atom_[atom] < blame_.atoms_[atom].size) return;
  for (const uint32_t clause : blame_.clauses_of_[atom])
    if (++atoms_in_clause_[clause] == blame_.atoms_of_[clause].size()) holds_a_clause_ = true;
}

double Blame::Risk::chance() const { return holds_a_clause_ ? 0 : std::exp(-weight_) * unblamed_; }

void Blame::Risk::clear() {
  for (const Suspect suspect : members_) {
    is_member_[suspect] = false;
    const uint32_t atom = blame_.atom_of_[suspect];
    if (std::exchange(members_in_atom_[atom], 0) == 0) continue;
    weight_in_atom_[atom] = 0;
    for (const uint32_t clause : blame_.clauses_of_[atom]) share_in_clause_[clause] = atoms_in_clause_[clause] = 0;
  }
  members_.clear();
  weight_ = 0;
  unblamed_ = 1;
  holds_a_clause_ = false;
}

}  // namespace spvshrink::reduce
