// x * cos + turn(x) * sin, where turn() maps each pair (a, b) to (-b, a). The members of a pair are neighbours, or lie
// half the last axis apart.

#include "core/rewrite/fusion/rules/rules.h"

namespace halfscope::rules {
namespace {

struct Turn {
    ValueId input;
    ValueId output;
    bool isInterleaved;
    bool keepsShape; ///< Whether each step is known to put the elements back where they were.
};

/// Looks back over Squeeze and Unsqueeze.
ValueId squeezed(const Matcher& match, ValueId value) {
    const Node* node = match.producer(value, {"Squeeze", "Unsqueeze"});
    return node ? squeezed(match, node->input(0)) : match.source(value);
}

/// The tensor whose first or second half along the last axis `value` is, or none.
ValueId halved(const Matcher& match, ValueId value, std::int64_t half) {
    value = squeezed(match, value);
    const Node* pick = match.producer(value, {"Gather"});
    if (pick && match.sizeOf(pick->input(0), -1) == 2 &&
        match.isLastAxis(pick->input(0), intAttribute(*pick->proto, "axis", 0)))
        return match.scalar(pick->input(1)) == half ? match.source(pick->input(0)) : none<ValueId>;
    return match.source(match.wholeOf(value, half));
}

/// From the root, which negates the second members.
std::optional<Turn> findTurn(const Matcher& match) {
    const Node* lifted = match.reader(match.root().output(0), {"Unsqueeze"});
    const Node* joined = match.reader((lifted ? *lifted : match.root()).output(0), {"Concat"});
    if (!joined || joined->inputs.size() != 2 || squeezed(match, joined->input(0)) != match.root().output(0) ||
        !match.isLastAxis(joined->output(0), intAttribute(*joined->proto, "axis", 0)))
        return {};
    const ValueId whole = halved(match, match.root().input(0), 1);
    if (whole == none<ValueId> || whole != halved(match, joined->input(1), 0))
        return {};
    const bool keepsShape =
        match.haveSameShape(whole, joined->output(0)) && match.haveSameShape(joined->input(0), joined->input(1));
    if (match.shapeOf(whole).size() == 4)
        return Turn{whole, joined->output(0), false, keepsShape};
    const Node* paired = match.producer(whole, {"Reshape"});
    const Node* flat = match.reader(joined->output(0), {"Reshape", "Flatten"});
    if (!paired || !flat || match.sizeOf(whole, -1) != 2 || match.shapeOf(paired->input(0)).size() != 4)
        return {};
    return Turn{paired->input(0), flat->output(0), true,
                keepsShape && match.haveSameShape(paired->input(0), flat->output(0))};
}

/// Whether both members of each pair are equal in a table, which the kernel takes for granted.
bool isPaired(const Matcher& match, ValueId table, bool isInterleaved, int stepsLeft = 16) {
    const Node* node = match.producer(table);
    if (!node || stepsLeft == 0)
        return false;
    const auto holds = [&](ValueId value) { return isPaired(match, value, isInterleaved, stepsLeft - 1); };
    const bool keepsWidth = match.sizeOf(table, -1) > 0 && match.sizeOf(table, -1) == match.sizeOf(node->input(0), -1);
    if (const auto scaled = match.scaled(*node))
        return holds(scaled->first);
    if (keepsWidth && isAnyOf(*node, {"Cos", "Sin", "Cast", "Unsqueeze", "Squeeze", "Reshape", "Expand"}))
        return holds(node->input(0));
    if (node->is("Concat") && match.isLastAxis(table, intAttribute(*node->proto, "axis", 0)))
        return isInterleaved ? std::ranges::all_of(node->inputs, holds)
                             : node->inputs.size() == 2 && match.isSame(node->input(0), node->input(1));
    const Node* repeat =
        isAnyOf(*node, {"Reshape", "Flatten"}) ? match.producer(node->input(0), {"Tile", "Expand"}) : nullptr;
    return isInterleaved && repeat && match.sizeOf(repeat->input(0), -1) == 1 &&
           match.sizeOf(repeat->output(0), -1) == 2 && match.sizeOf(table, -1) % 2 == 0;
}

/// One member of each pair.
ValueId halve(PatchBuilder& build, ValueId table, bool isInterleaved) {
    Shape shape = build.shapeOf(table);
    const std::int64_t width = shape.back().size;
    shape.back() = Dim{width / 2};
    const std::vector<ValueId> inputs{table, build.integers({0}), build.integers({isInterleaved ? width : width / 2}),
                                      build.integers({-1}), build.integers({isInterleaved ? 2 : 1})};
    return build.add({"", "Slice", inputs}, build.typeLike(table, shape), {table});
}

/// Repeats a table that has one row for all tokens, if it may be such.
ValueId withRowForEachToken(PatchBuilder& build, ValueId table, std::size_t rowAxis, ValueId input,
                            std::size_t sequenceAxis) {
    Shape shape = build.shapeOf(table);
    shape.insert(shape.begin(), 4 - shape.size(), Dim{1});
    const Dim tokens = build.shapeOf(input)[sequenceAxis];
    if (isSameSize(std::exchange(shape[rowAxis], tokens), tokens))
        return table;
    const ValueId sizes = build.concatenate({build.integers(Integers(rowAxis, 1)), build.sizeOf(input, sequenceAxis),
                                             build.integers(Integers(3 - rowAxis, 1))});
    return build.add({"", "Expand", {table, sizes}}, build.typeLike(table, shape), build.sourcesOf(table));
}

/// The kernels look a row of the tables up for each token. Here each token has its own.
ValueId countTokens(PatchBuilder& build, ValueId rows, ValueId input, std::size_t sequenceAxis) {
    const auto ids = [](Shape shape) {
        return ValueType{ValueType::Kind::Tensor, ElementType::Int64, std::move(shape)};
    };
    const ValueId count = build.reshape(build.sizeOf(rows, 0), {}, {});
    const ValueId all =
        build.add({"",
                   "Range",
                   {build.constant(ElementType::Int64, {}, {0}), count, build.constant(ElementType::Int64, {}, {1})}},
                  ids({Dim()}));
    const ValueId length = build.sizeOf(input, sequenceAxis);
    const ValueId byItem =
        build.add({"", "Reshape", {all, build.concatenate({build.integers({-1}), length})}}, ids({Dim(), Dim()}));
    return build.add({"", "Expand", {byItem, build.concatenate({build.sizeOf(input, 0), length})}},
                     ids({Dim(), Dim()}));
}

void emit(const Matcher& match, PatchBuilder& build, const Turn& turn, std::array<ValueId, 2> tables,
          std::size_t headAxis, ValueId output) {
    // Ahead of the Transpose that brings the heads to the front, it lets that one cancel with the attention's own.
    const Integers swapped{0, 2, 1, 3};
    const Node* split = match.producer(turn.input, {"Transpose"});
    const bool goesAhead = headAxis == 1 && split && intsAttribute(*split->proto, "perm") == swapped;
    const ValueId heads = goesAhead ? split->input(0) : turn.input;
    const std::size_t tablesAxis = 3 - headAxis;
    headAxis = goesAhead ? 2 : headAxis;

    const Shape shape = match.shapeOf(heads);
    const std::int64_t half = shape[3].size / 2;
    for (ValueId& table : tables) {
        table = withRowForEachToken(build, halve(build, table, turn.isInterleaved), tablesAxis, heads, 3 - headAxis);
        table = build.reshape(table, {-1, half}, {Dim(), Dim{half}});
    }
    // With the heads after the sequence, the kernels take them as one axis.
    const std::int64_t width = shape[2].size * shape[3].size;
    const ValueId input = headAxis == 1 ? heads : build.reshape(heads, {0, 0, width}, {shape[0], shape[1], Dim{width}});
    const ValueId ids = countTokens(build, tables[0], input, headAxis == 1 ? 2 : 1);
    Patch::NewNode node{
        microsoftDomain,
        "RotaryEmbedding",
        {input, ids, tables[0], tables[1]},
        {},
        {{"interleaved", std::int64_t{turn.isInterleaved ? 1 : 0}}, {"num_heads", shape[headAxis].size}}};
    if (match.wantsStandardOps()) {
        build.requireOpset(23);
        node.domain = "";
        node.inputs = {input, tables[0], tables[1], ids};
    }
    ValueId result = build.add(node, build.typeOf(input), {output});
    if (headAxis == 2)
        result = build.reshape(result, {0, 0, shape[2].size, shape[3].size}, shape);
    build.replace(output, goesAhead ? build.transpose(result, swapped) : result);
}

} // namespace

Result<> fuseRotary(Matcher& match, PatchBuilder& build) {
    const std::optional<Turn> turn = findTurn(match);
    const Node* withSine = turn ? match.reader(turn->output, {"Mul"}) : nullptr;
    const Node* sum = withSine ? match.reader(withSine->output(0), {"Add"}) : nullptr;
    const Node* withCosine = sum ? match.producer(match.otherOperand(*sum, withSine->output(0)), {"Mul"}) : nullptr;
    if (!turn || !withCosine || match.otherOperand(*withCosine, turn->input) == none<ValueId>)
        return noMatch();
    for (const Node* node : {&match.root(), withCosine, withSine})
        match.claim(node, "a part of the rotation");
    if (!turn->keepsShape)
        return fail("the turned tensor is not known to have the shape of its input");
    const std::array tables{match.otherOperand(*withCosine, turn->input), match.otherOperand(*withSine, turn->output)};
    const Shape shape = match.shapeOf(turn->input);
    Shape ofTables = match.shapeOf(tables[0]);
    if (!isSameShape(ofTables, match.shapeOf(tables[1])) || ofTables.size() > 4 ||
        ofTables.back().size != shape[3].size)
        return fail("the sines and cosines are not known to have one shape, as wide as a head");
    if (!match.haveSameShape(turn->input, sum->output(0)))
        return fail("the angles are not known to be no larger than what they turn");
    ofTables.insert(ofTables.begin(), 4 - ofTables.size(), Dim{1});
    const std::size_t headAxis = ofTables[1].size == 1 ? 1 : 2;
    if (ofTables[headAxis].size != 1 || shape[headAxis].size <= 0 ||
        (ofTables[3 - headAxis].size == 1 && shape[3 - headAxis].size != 1))
        return fail("the angles are not known to be the same for all heads, with a row for each token");
    if (!isPaired(match, tables[0], turn->isInterleaved) || !isPaired(match, tables[1], turn->isInterleaved))
        return fail("the graph does not show that both members of a pair have the same angle");
    emit(match, build, *turn, tables, headAxis, sum->output(0));
    return {};
}

} // namespace halfscope::rules
