#pragma once

#include <QWidget>

#include <functional>

namespace halfscope::ui {

/// Messages above the graph. They never stop the user's work, as a dialog would.
class NoticeStack final : public QWidget {
    Q_OBJECT

public:
    enum class Tone : std::uint8_t { Success, Warning, Error };
    /// What a notice is about. Its owner takes it away when that is past.
    enum class Topic : std::uint8_t { Model, Profile, LastAttempt };

    explicit NoticeStack(QWidget* parent = nullptr);

    /// A button's text, and what it does besides dismissing the notice.
    using Action = std::pair<QString, std::function<void()>>;

    void post(Topic topic, Tone tone, const QString& text, const std::vector<Action>& actions = {});
    void clear(Topic topic);
    [[nodiscard]] QStringList texts() const;
};

} // namespace halfscope::ui
