#include "tests/fuzz/model_mutator.h"

#include <onnx/onnx_pb.h>

#include <array>
#include <random>

namespace halfscope::test {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;

constexpr auto oddNumbers =
    std::to_array<std::int64_t>({0, 0, 1,  1,  -1, -1, 2,  -2, 3,   4,         5,         6,         7,
                                 8, 9, 10, 11, 13, 16, 23, -9, 100, INT32_MAX, 1LL << 32, INT64_MAX, INT64_MIN});

class Mutator {
public:
    Mutator(Message& root, unsigned seed) : m_random(seed) { collect(root); }

    void mutate() {
        const auto [message, field] = pick(m_fields);
        const Reflection& access = *message->GetReflection();
        const bool removes = m_random() % 4 == 0;
        if (!field->is_repeated()) {
            if (removes)
                access.ClearField(message, field);
            else
                assign(*message, field, &Reflection::SetInt32, &Reflection::SetInt64, &setText);
            return;
        }
        // The item at the end is the one that goes or is replaced, so that any may be.
        const int last = access.FieldSize(*message, field) - 1;
        const int chosen = static_cast<int>(m_random() % (last + 1));
        access.SwapElements(message, field, chosen, last);
        if (removes || (field->message_type() == nullptr && m_random() % 4 != 0))
            access.RemoveLast(message, field);
        if (removes)
            return;
        if (field->message_type() != nullptr)
            access.AddMessage(message, field)->CopyFrom(access.GetRepeatedMessage(*message, field, last));
        assign(*message, field, &Reflection::AddInt32, &Reflection::AddInt64, &addText);
        if (last < access.FieldSize(*message, field))
            access.SwapElements(message, field, chosen, last);
    }

private:
    static void setText(Message& message, const FieldDescriptor* field, const std::string& text) {
        message.GetReflection()->SetString(&message, field, text);
    }

    static void addText(Message& message, const FieldDescriptor* field, const std::string& text) {
        message.GetReflection()->AddString(&message, field, text);
    }

    template <typename Items>
    Items::value_type pick(const Items& items) {
        return items[m_random() % items.size()];
    }

    void assign(Message& message, const FieldDescriptor* field, auto putInt32, auto putInt64, auto putText) {
        const Reflection& access = *message.GetReflection();
        if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT32)
            (access.*putInt32)(&message, field, static_cast<std::int32_t>(pick(oddNumbers)));
        else if (field->cpp_type() == FieldDescriptor::CPPTYPE_INT64)
            (access.*putInt64)(&message, field, pick(oddNumbers));
        else if (field->type() == FieldDescriptor::TYPE_BYTES && !field->is_repeated())
            putText(message, field, withOddNumber(access.GetString(message, field)));
        else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
            putText(message, field, pick(m_texts));
    }

    /// Shapes, axes and bounds lie in raw data.
    std::string withOddNumber(std::string bytes) {
        const std::int64_t number = pick(oddNumbers);
        if (bytes.size() >= sizeof number)
            std::memcpy(&bytes[m_random() % (bytes.size() / sizeof number) * sizeof number], &number, sizeof number);
        return bytes;
    }

    void collect(Message& message) {
        const Reflection& access = *message.GetReflection();
        std::vector<const FieldDescriptor*> fields;
        access.ListFields(message, &fields);
        for (const FieldDescriptor* field : fields) {
            m_fields.emplace_back(&message, field);
            const bool isList = field->is_repeated();
            for (int index = 0; index < (isList ? access.FieldSize(message, field) : 1); ++index) {
                if (field->message_type() != nullptr)
                    collect(isList ? *access.MutableRepeatedMessage(&message, field, index)
                                   : *access.MutableMessage(&message, field));
                else if (field->type() == FieldDescriptor::TYPE_STRING)
                    m_texts.push_back(isList ? access.GetRepeatedString(message, field, index)
                                             : access.GetString(message, field));
            }
        }
    }

    std::mt19937 m_random;
    std::vector<std::pair<Message*, const FieldDescriptor*>> m_fields;
    std::vector<std::string> m_texts{""};
};

} // namespace

std::optional<std::string> mutateModel(std::string_view bytes, unsigned seed) {
    onnx::ModelProto model;
    if (!model.ParseFromString(std::string(bytes)) || !model.has_graph())
        return {};
    Mutator(model, seed).mutate();
    return model.SerializeAsString();
}

} // namespace halfscope::test
