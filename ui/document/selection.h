#pragma once

#include "ui/document/analysis.h"

#include <QObject>

namespace halfscope::ui {

struct Selected {
    std::vector<ItemId> items;
    /// Set when nodes were chosen by name, as in a table. They may be folded into the items.
    std::vector<NodeId> nodes;
    /// Set when a tensor was chosen.
    ValueId value = none<ValueId>;

    bool operator==(const Selected&) const = default;
};

/// What is selected in one document, shared by the graph and all panels, with its history.
class Selection final : public QObject {
    Q_OBJECT

public:
    /// Whether the graph should open groups and scroll to show the selection.
    enum class Reveal : std::uint8_t { No, Yes };

    /// The selection carries over to another outline or another rewrite of the same source. Its history does not.
    void setGraph(const Analysis& analysis);

    [[nodiscard]] const Selected& current() const { return m_history[m_position]; }
    /// The nodes that an action on the selection applies to.
    [[nodiscard]] std::vector<NodeId> nodes() const;
    /// The one node that is selected, if there is exactly one.
    [[nodiscard]] NodeId onlyNode() const;

    void selectItems(std::vector<ItemId> items, Reveal reveal = Reveal::No);
    void selectNodes(std::vector<NodeId> nodes, Reveal reveal = Reveal::Yes);
    void selectValue(ValueId id, Reveal reveal = Reveal::Yes);

    [[nodiscard]] bool canGo(int steps) const;
    /// Back for a negative number of steps, else forward.
    void go(int steps);

signals:
    void changed(Reveal reveal);

private:
    void select(Selected selected, Reveal reveal);
    [[nodiscard]] Selected ofNodes(std::vector<NodeId> nodes) const;
    [[nodiscard]] Selected ofValue(ValueId id) const;
    /// In the source's nodes and values, with no items.
    [[nodiscard]] Selected inSource() const;
    [[nodiscard]] Selected fromSource(const Selected& source, bool wereGroups) const;

    ModelPtr m_source;
    StagePtr m_drawn;
    OutlinePtr m_outline;
    std::vector<Selected> m_history{Selected()};
    std::size_t m_position = 0;
};

} // namespace halfscope::ui
