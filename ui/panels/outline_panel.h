#pragma once

#include "ui/panels/panel.h"

#include <QTreeView>

namespace halfscope::ui {

/// An outline's items, as Qt's views want them.
class OutlineModel final : public QAbstractItemModel {
    Q_OBJECT

public:
    using QAbstractItemModel::QAbstractItemModel;

    void setAnalysis(const Analysis& analysis);
    [[nodiscard]] QModelIndex indexOf(ItemId item, int column = 0) const;
    [[nodiscard]] static ItemId itemAt(const QModelIndex& index) {
        return index.isValid() ? static_cast<ItemId>(index.internalId()) : rootItem;
    }

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex& child) const override;
    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override { return 2; }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    Analysis m_analysis;
};

/// The graph's groups as a tree.
class OutlinePanel final : public Panel {
    Q_OBJECT

public:
    explicit OutlinePanel(Document& document);

private:
    void showAnalysis(bool isNewModel) override;
    void showSelection() override;
    [[nodiscard]] std::vector<ItemId> chosenItems() const;

    OutlineModel* m_model = new OutlineModel(this);
    QTreeView* m_tree = new QTreeView;
    bool m_isFollowing = false;
};

} // namespace halfscope::ui
