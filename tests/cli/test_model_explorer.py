"""Node data for Model Explorer. The ids are those that model-explorer-onnx 0.4.2 gave these models' nodes."""

import json

from harness import cli, f32, parse

# Each Add adds 1 to its input, so that a node is known by its value.
BRANCHES = """g (float[1] x) => (float[1] y) { a = Add(x, k)\n [same] b = Add(a, k)\n [same] c = Add(b, k)
    yes = Cast<to=9>(c)
    d = If(yes) <then_branch = t () => (float[1] r) { [same] p = Add(c, k)\n [same] q = Add(p, k)\n r = Add(q, k) },
                 else_branch = e () => (float[1] r) { r = Neg(c) }>
    [same] e = Add(d, k)\n [node_3] f = Add(e, k)\n y = Add(f, k) }"""
LOOP = """g (float[1] x) => (float[1] y) { a = Add(x, k)\n once = Constant<value = int64 {1}>()
    [loop] b = Loop(once, "", a) <body = b (int64 i, bool go, float[1] v) => (bool more, float[1] r) {
        w = Add(v, k)\n more = Identity(go)\n r = Add(w, k) }>
    y = Add(b, k) }"""
CALL = """g (float[1] x) => (float[1] y) { a = local.Twice(x, k)\n y = Add(a, k) }
    <domain: "local", opset_import: ["": 17]> Twice (v, k) => (r) { w = Add(v, k)\n r = Add(w, k) }"""


def model_of(text):
    return parse(text, k=f32([1]))


def node_data(space):
    space.profile({"x": f32([0])})
    cli("ranges", space.source, *space.profile_flags, "--model-explorer", space.folder / "data.json")
    return json.loads((space.folder / "data.json").read_text())


def peaks(data):
    return {key: result["value"] for key, result in data["results"].items()}


def test_nameless_nodes_shared_names_and_branches(workspace):
    assert peaks(node_data(workspace(model_of(BRANCHES)))) == {
        "node": 1,
        "same": 2,
        "same_1": 3,
        "node_2/then_branch/same": 4,
        "node_2/then_branch/same_2": 5,
        "node_2/then_branch/node": 6,
        "node_2": 6,
        "same_3": 7,
        "node_3": 8,
        "node_4": 9,
    }


def test_the_body_of_a_loop_is_a_graph_of_its_own(workspace):
    assert {graph: peaks(data) for graph, data in node_data(workspace(model_of(LOOP))).items()} == {
        "g": {"node": 1, "loop": 3, "node_4": 4},
        "loop/body": {"node": 2, "node_3": 3},
    }


def test_a_call_is_one_node(workspace):
    assert peaks(node_data(workspace(model_of(CALL)))) == {"node": 2, "node_1": 3}
