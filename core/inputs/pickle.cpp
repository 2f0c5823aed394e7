#include "core/inputs/pickle.h"

#include <algorithm>
#include <map>

namespace halfscope {
namespace {

/// By their names in Python's pickletools.
enum class Opcode : std::uint8_t {
    Mark = '(',
    EmptyTuple = ')',
    Stop = '.',
    BinFloat = 'G',
    BinInt = 'J',
    BinInt1 = 'K',
    BinInt2 = 'M',
    None = 'N',
    BinPersId = 'Q',
    Reduce = 'R',
    BinUnicode = 'X',
    Global = 'c',
    BinGet = 'h',
    BinPut = 'q',
    SetItem = 's',
    Tuple = 't',
    SetItems = 'u',
    EmptyDict = '}',
    Proto = 0x80,
    Tuple1 = 0x85,
    Tuple2 = 0x86,
    Tuple3 = 0x87,
    NewTrue = 0x88,
    NewFalse = 0x89,
    Long1 = 0x8A,
};

/// A step that lacks its bytes or its operands sets a flag and goes on with empty ones.
class PickleReader {
public:
    PickleReader(std::string_view bytes, Pickle& pickle) : m_bytes(bytes), m_pickle(&pickle) {}

    Result<> run() {
        while (!m_pickle->root && !m_isDamaged)
            HS_TRY(step(static_cast<Opcode>(takeUnsigned(1))));
        return m_isDamaged ? fail("its pickle is damaged or cut short") : Result<>();
    }

private:
    using Kind = Pickled::Kind;

    Result<> step(Opcode opcode) {
        switch (opcode) {
        case Opcode::Proto: take(1); break;
        case Opcode::Stop: m_pickle->root = top(); break;
        case Opcode::Mark: m_marks.push_back(m_stack.size()); break;
        case Opcode::BinPersId: break;
        case Opcode::BinPut: m_memo[takeUnsigned(1)] = top(); break;
        case Opcode::BinGet: recall(takeUnsigned(1)); break;
        case Opcode::BinFloat: take(8); [[fallthrough]];
        case Opcode::None:
        case Opcode::NewTrue:
        case Opcode::NewFalse: push({}); break;
        case Opcode::BinInt1: push({.kind = Kind::Integer, .number = takeUnsigned(1)}); break;
        case Opcode::BinInt2: push({.kind = Kind::Integer, .number = takeUnsigned(2)}); break;
        case Opcode::BinInt: push({.kind = Kind::Integer, .number = takeSigned(4)}); break;
        case Opcode::Long1: push({.kind = Kind::Integer, .number = takeSigned(takeUnsigned(1))}); break;
        case Opcode::BinUnicode: push({.kind = Kind::Text, .text = std::string(take(takeUnsigned(4)))}); break;
        case Opcode::Global: pushGlobal(); break;
        case Opcode::EmptyTuple: push({.kind = Kind::Tuple}); break;
        case Opcode::Tuple1: push({.kind = Kind::Tuple, .parts = pop(1)}); break;
        case Opcode::Tuple2: push({.kind = Kind::Tuple, .parts = pop(2)}); break;
        case Opcode::Tuple3: push({.kind = Kind::Tuple, .parts = pop(3)}); break;
        case Opcode::Tuple: push({.kind = Kind::Tuple, .parts = popToMark()}); break;
        case Opcode::Reduce: push({.kind = Kind::Call, .parts = pop(2)}); break;
        case Opcode::EmptyDict: push({.kind = Kind::Dict}); break;
        case Opcode::SetItem: addItems(pop(2)); break;
        case Opcode::SetItems: addItems(popToMark()); break;
        default:
            if (!m_isDamaged)
                return fail("its pickle holds more than a plain tensor (opcode {:#04x})", static_cast<int>(opcode));
        }
        return {};
    }

    std::string_view take(std::size_t count) {
        m_isDamaged |= count > m_bytes.size();
        const std::string_view taken = m_bytes.substr(0, count);
        m_bytes.remove_prefix(taken.size());
        return taken;
    }

    std::int64_t takeUnsigned(std::size_t width) {
        std::int64_t number = 0;
        take(width).copy(reinterpret_cast<char*>(&number), sizeof number);
        return number;
    }

    std::int64_t takeSigned(std::size_t width) {
        const std::string_view digits = take(width);
        m_isDamaged |= width > sizeof(std::int64_t);
        std::int64_t number = !digits.empty() && (digits.back() & 0x80) != 0 ? -1 : 0;
        digits.copy(reinterpret_cast<char*>(&number), sizeof number);
        return number;
    }

    std::string_view takeLine() {
        const std::string_view line = take(m_bytes.find('\n'));
        take(1);
        return line;
    }

    void push(Pickled value) { m_stack.push_back(&m_pickle->values.emplace_back(std::move(value))); }

    void pushGlobal() {
        const std::string_view module = takeLine();
        push({.kind = Kind::Global, .text = formatted("{}.{}", module, takeLine())});
    }

    Pickled* top() {
        if (m_stack.empty()) {
            m_isDamaged = true;
            push({});
        }
        return m_stack.back();
    }

    std::vector<const Pickled*> pop(std::size_t count) {
        if (count > m_stack.size()) {
            m_isDamaged = true;
            return {};
        }
        std::vector<const Pickled*> popped(m_stack.end() - static_cast<std::ptrdiff_t>(count), m_stack.end());
        m_stack.resize(m_stack.size() - count);
        return popped;
    }

    std::vector<const Pickled*> popToMark() {
        if (m_marks.empty() || m_marks.back() > m_stack.size()) {
            m_isDamaged = true;
            return {};
        }
        const std::size_t count = m_stack.size() - m_marks.back();
        m_marks.pop_back();
        return pop(count);
    }

    void recall(std::int64_t key) {
        if (const auto found = m_memo.find(key); found != m_memo.end())
            m_stack.push_back(found->second);
        else
            m_isDamaged = true;
    }

    void addItems(const std::vector<const Pickled*>& items) {
        Pickled* dict = top();
        m_isDamaged |= dict->kind != Kind::Dict;
        dict->parts.insert(dict->parts.end(), items.begin(), items.end());
    }

    std::string_view m_bytes;
    Pickle* m_pickle;
    std::vector<Pickled*> m_stack;
    std::vector<std::size_t> m_marks;
    std::map<std::int64_t, Pickled*> m_memo;
    bool m_isDamaged = false;
};

} // namespace

Result<> parsePickle(std::string_view bytes, Pickle& pickle) {
    // A tensor takes some hundred bytes, and each byte can become a value.
    constexpr std::size_t longest = std::size_t{1} << 16;
    if (bytes.size() > longest)
        return fail("its pickle is too long for a plain tensor");
    return PickleReader(bytes, pickle).run();
}

} // namespace halfscope
