#include "core/inputs/torch_tensor.h"

#include "core/base/text.h"
#include "core/inputs/pickle.h"
#include "core/inputs/zip_archive.h"

#include <algorithm>
#include <cstring>

namespace halfscope {
namespace {

using Kind = Pickled::Kind;

/// How a tensor looks at its storage. The offset and the strides count elements.
struct View {
    std::string storage;
    ElementType type = ElementType::Unknown;
    std::int64_t offset = 0;
    std::vector<std::int64_t> shape;
    std::vector<std::int64_t> strides;
};

Failure damaged() {
    return fail("its description of the tensor is damaged");
}

/// The older types go by the class of their storage.
Result<ElementType> typeNamed(const std::string& name) {
    using enum ElementType;
    static const std::map<std::string_view, ElementType> types{
        {"torch.FloatStorage", Float32}, {"torch.DoubleStorage", Float64},
        {"torch.HalfStorage", Float16},  {"torch.BFloat16Storage", BFloat16},
        {"torch.LongStorage", Int64},    {"torch.IntStorage", Int32},
        {"torch.ShortStorage", Int16},   {"torch.CharStorage", Int8},
        {"torch.ByteStorage", UInt8},    {"torch.BoolStorage", Bool},
        {"torch.uint16", UInt16},        {"torch.uint32", UInt32},
        {"torch.uint64", UInt64}};
    const auto found = types.find(name);
    if (found == types.end())
        return fail("its type {} is not supported", printable(name));
    return found->second;
}

bool isCount(const Pickled* value) {
    return value->kind == Kind::Integer && value->number >= 0;
}

Result<std::vector<std::int64_t>> countsIn(const Pickled& tuple) {
    if (tuple.kind != Kind::Tuple || !std::ranges::all_of(tuple.parts, isCount))
        return damaged();
    std::vector<std::int64_t> counts;
    std::ranges::transform(tuple.parts, std::back_inserter(counts), &Pickled::number);
    return counts;
}

/// The arguments are: storage, offset, shape, strides, requires_grad, hooks, in version 3 the type, and any flags.
Result<View> viewFrom(const std::vector<const Pickled*>& arguments, bool namesType) {
    const std::size_t required = namesType ? 7 : 6;
    if (arguments.size() < required || !isCount(arguments[1]))
        return damaged();
    if (arguments.size() > required && !arguments[required]->parts.empty())
        return fail("it is a lazily negated or conjugated view; save tensor.clone()");
    // "storage", its class, its key, its device and its size.
    const std::vector<const Pickled*>& storage = arguments[0]->parts;
    if (storage.size() != 5)
        return damaged();
    View view{.storage = storage[2]->text, .offset = arguments[1]->number};
    HS_ASSIGN(view.type, typeNamed(namesType ? arguments[6]->text : storage[1]->text));
    HS_ASSIGN(view.shape, countsIn(*arguments[2]));
    HS_ASSIGN(view.strides, countsIn(*arguments[3]));
    constexpr std::size_t mostAxes = 64; // As in PyTorch.
    if (view.shape.size() != view.strides.size() || view.shape.size() > mostAxes)
        return damaged();
    return view;
}

Result<View> findView(const Pickled& root) {
    if (root.kind != Kind::Call || root.parts[1]->kind != Kind::Tuple)
        return fail("it holds something other than one tensor");
    std::string_view function = root.parts[0]->text;
    const Pickled* arguments = root.parts[1];
    // A tensor with attributes of its own is wrapped, with its class and those attributes.
    if (function == "torch._tensor._rebuild_from_type_v2" && arguments->parts.size() == 4) {
        function = arguments->parts[0]->text;
        arguments = arguments->parts[2];
    }
    const bool namesType = function == "torch._utils._rebuild_tensor_v3";
    if (!namesType && function != "torch._utils._rebuild_tensor_v2")
        return fail("it is made by {}, which is never run; save a plain, dense tensor", printable(function));
    return viewFrom(arguments->parts, namesType);
}

Result<Array> gather(const View& view, std::string_view storage) {
    Array array{view.type, view.shape};
    if (std::ranges::count(view.shape, 0) > 0)
        return array;
    const std::size_t width = bitsOf(view.type) / 8;
    // In floating point, so that no size can overflow.
    auto size = static_cast<double>(width);
    auto last = static_cast<double>(view.offset);
    for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
        size *= static_cast<double>(view.shape[axis]);
        last += static_cast<double>(view.shape[axis] - 1) * static_cast<double>(view.strides[axis]);
    }
    if (const double needed = (last + 1) * static_cast<double>(width); needed > static_cast<double>(storage.size()))
        return fail("its storage holds {} bytes, but its shape and strides need {:.0f}", storage.size(), needed);
    if (inflatesTooFar(storage.size(), static_cast<std::uint64_t>(std::min(size, 0x1p63))))
        return fail("it expands {} to {:.0f} bytes; if that is meant, save tensor.contiguous()",
                    formatBytes(storage.size()), size);

    array.bytes.resize(static_cast<std::size_t>(size));
    std::vector<std::int64_t> position(view.shape.size());
    std::int64_t element = view.offset;
    for (std::size_t at = 0; at < array.bytes.size(); at += width) {
        std::memcpy(&array.bytes[at], &storage[element * width], width);
        for (std::size_t axis = position.size(); axis-- > 0;) {
            if (++position[axis] < view.shape[axis]) {
                element += view.strides[axis];
                break;
            }
            element -= (view.shape[axis] - 1) * view.strides[axis];
            position[axis] = 0;
        }
    }
    return array;
}

/// All entries are in one folder, whose name varies.
Result<std::string> readEntry(const ZipArchive& archive, const std::string& name) {
    const std::vector<std::string> names = archive.names();
    for (std::size_t index = 0; index < names.size(); ++index)
        if (names[index].substr(names[index].find('/') + 1) == name)
            return archive.read(index);
    return fail("its archive lacks {}", printable(name));
}

} // namespace

Result<Array> parseTorchTensor(std::string_view bytes) {
    const std::optional<ZipArchive> archive = ZipArchive::view(bytes);
    if (!archive)
        return fail("it is cut short, or is not a tensor as PyTorch 1.6 and later save them");
    if (readEntry(*archive, "byteorder").value_or("little") != "little")
        return fail("it was saved on a big-endian machine; save tensor.numpy()");
    HS_ASSIGN(const std::string description, readEntry(*archive, "data.pkl"));
    Pickle pickle;
    HS_TRY(parsePickle(description, pickle));
    HS_ASSIGN(const View view, findView(*pickle.root));
    HS_ASSIGN(const std::string storage, readEntry(*archive, "data/" + view.storage));
    return gather(view, storage);
}

} // namespace halfscope
