/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "commands/top/screen.h"

#include <curses.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/text.h"
#include "commands/top/detail.h"

enum {
    HEADING_ROWS = 3,
    FIRST_LINE_ROW = HEADING_ROWS + 2, /* After the status and the columns' headings. */
    FOOT_ROWS = 3,                     /* Idle, the host and the keys. */
    MIN_NAME_WIDTH = 9,
    MIN_FIGURE_WIDTH = 5, /* Most need it now and then, and columns should stay in place. */
    IPC_WIDTH = 4,
    MIN_TREND_WIDTH = 5,
    VCPU_WIDTH = 4,
    KEY_ESCAPE = 27,
};

struct screen {
    SCREEN *terminal;
    int epoll_fd, resize_fd;
    struct rows *rows;
    const struct past *past;
    enum grouping by;
    bool paused, helping, full_names;
    int first_line, first_help_line; /* Scrolling. */
    unsigned first_column;

    /* Once the user has moved the cursor, it stays on its line however the order changes. */
    int cursor;
    gint64 cursor_key; /* 0 for none. */
    bool cursor_moved;
    uint32_t cursor_serial; /* The domain under it when it was last drawn; IDLE_SERIAL for none. */

    /* The domain that is open, if it has lines. They are as of that update of the rows. */
    char **detail;
    unsigned detail_update;
    int first_detail_line;
    bool detail_gone;
};

struct layout {
    int id, name, trend; /* Widths. The trend's is 0 if it does not fit. */
    int figures[MAX_TOP_COLUMNS];
    unsigned end_column;
};

static const char *const key_help[] = {
    "Enter         open the row's domain: its vCPUs, waits and neighbours; Esc closes",
    "Left, Right   sort by the previous or the next column; also < and >",
    "r             reverse the order",
    "v             a row for each vCPU, or for each domain",
    "p, Space      pause the display; counting goes on",
    "Up, Down      choose a row, or scroll; also k, j, PgUp, PgDn, Home and End",
    "h, ?          show or leave this help",
    "q             quit",
    "",
};

static void watch(struct screen *screen, int fd)
{
    epoll_ctl(screen->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
}

struct screen *screen_open(struct rows *rows, const struct past *past, enum grouping by,
                           bool full_names)
{
    SCREEN *terminal = newterm(NULL, stdout, stdin);
    sigset_t resize;

    if (!terminal)
        return NULL;
    if (!tigetstr("cup")) {
        endwin();
        delscreen(terminal);
        return NULL;
    }
    cbreak();
    noecho();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(100);
    curs_set(0);

    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, NULL);

    struct screen *screen = g_new(struct screen, 1);

    *screen = (struct screen){
        .terminal = terminal,
        .epoll_fd = epoll_create1(EPOLL_CLOEXEC),
        .resize_fd = signalfd(-1, &resize, SFD_CLOEXEC | SFD_NONBLOCK),
        .rows = rows,
        .past = past,
        .by = by,
        .full_names = full_names,
    };
    watch(screen, STDIN_FILENO);
    watch(screen, screen->resize_fd);
    return screen;
}

void screen_close(struct screen *screen)
{
    if (!screen)
        return;
    endwin();
    delscreen(screen->terminal);
    close(screen->epoll_fd);
    close(screen->resize_fd);
    g_strfreev(screen->detail);
    g_free(screen);
}

int screen_fd(struct screen *screen, int other_fd)
{
    watch(screen, other_fd);
    return screen->epoll_fd;
}

bool screen_paused(const struct screen *screen)
{
    return screen->paused;
}

static int page_rows(void)
{
    return MAX(LINES - FIRST_LINE_ROW - FOOT_ROWS, 1);
}

static void move_sort(struct rows *rows, int step)
{
    int choices = (int)rows->column_count - SORT_BY_ID;

    rows->sort = (rows->sort - SORT_BY_ID + step + choices) % choices + SORT_BY_ID;
    rows->reversed = false;
}

/* Drawing brings the position back into range. */
static bool scroll_key(int *position, int key)
{
    if (key == KEY_UP || key == 'k' || key == KEY_DOWN || key == 'j')
        *position += key == KEY_UP || key == 'k' ? -1 : 1;
    else if (key == KEY_PPAGE || key == KEY_NPAGE)
        *position += key == KEY_PPAGE ? -page_rows() : page_rows();
    else if (key == KEY_HOME || key == KEY_END)
        *position = key == KEY_HOME ? 0 : G_MAXINT / 2;
    else
        return false;
    return true;
}

static bool move_key(struct screen *screen, int key)
{
    if (screen->helping)
        return scroll_key(&screen->first_help_line, key);
    if (screen->detail)
        return scroll_key(&screen->first_detail_line, key);
    if (!scroll_key(&screen->cursor, key))
        return false;
    screen->cursor_moved = true;
    return true;
}

/* A domain that has gone keeps its last page. */
static void update_detail(struct screen *screen)
{
    char **lines = detail_lines(screen->rows, screen->past, screen->cursor_serial);

    screen->detail_update = screen->rows->updates;
    screen->detail_gone = !lines;
    if (!lines)
        return;
    g_strfreev(screen->detail);
    screen->detail = lines;
}

static GPtrArray *place_cursor(struct screen *screen)
{
    GPtrArray *lines = rows_lines(screen->rows, screen->by);

    for (guint i = 0; !screen->cursor_moved && i < lines->len; i++)
        if (((const struct top_line *)lines->pdata[i])->key == screen->cursor_key)
            screen->cursor = i;
    screen->cursor = MAX(MIN(screen->cursor, (int)lines->len - 1), 0);
    screen->cursor_serial = IDLE_SERIAL;
    if (lines->len) {
        const struct top_line *line = lines->pdata[screen->cursor];

        screen->cursor_serial = line->serial;
        if (screen->cursor_moved)
            screen->cursor_key = line->key;
    }
    screen->cursor_moved = false;
    return lines;
}

static void open_or_close(struct screen *screen)
{
    if (screen->detail) {
        g_clear_pointer(&screen->detail, g_strfreev);
        return;
    }
    /* Keys that came together with this one may have moved the cursor. */
    g_ptr_array_unref(place_cursor(screen));
    screen->first_detail_line = 0;
    update_detail(screen);
}

static bool handle_key(struct screen *screen, int key)
{
    if (key == KEY_RESIZE || move_key(screen, key))
        return true;
    if (screen->helping) {
        screen->helping = false;
        return true;
    }
    switch (key < 0x80 ? g_ascii_tolower(key) : key) {
    case 'q':
        return false;
    case '\n':
    case KEY_ENTER:
        open_or_close(screen);
        break;
    case KEY_ESCAPE:
    case KEY_BACKSPACE:
        g_clear_pointer(&screen->detail, g_strfreev);
        break;
    case KEY_LEFT:
    case '<':
        move_sort(screen->rows, -1);
        break;
    case KEY_RIGHT:
    case '>':
    case 's':
        move_sort(screen->rows, 1);
        break;
    case 'r':
        screen->rows->reversed ^= true;
        break;
    case 'v':
        screen->by = screen->by == BY_VCPU ? BY_DOMAIN : BY_VCPU;
        break;
    case 'p':
    case ' ':
        screen->paused ^= true;
        break;
    case 'h':
    case '?':
    case KEY_F(1):
        screen->helping = true;
        break;
    case '\f':
        clearok(curscr, TRUE);
        break;
    default:
        break;
    }
    return true;
}

bool screen_handle_input(struct screen *screen)
{
    struct pollfd keyboard = {.fd = STDIN_FILENO};
    struct signalfd_siginfo signal;
    struct winsize size;

    if (poll(&keyboard, 1, 0) > 0) /* It has hung up. */
        return false;
    if (read(screen->resize_fd, &signal, sizeof(signal)) > 0 &&
        !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
        resizeterm(size.ws_row, size.ws_col);
    for (int key; (key = getch()) != ERR;)
        if (!handle_key(screen, key))
            return false;
    return true;
}

/* Writes printable text into a field, which the screen's edge may cut. Returns the next column. */
static int put(int row, int column, int width, enum align align, const char *text)
{
    g_autofree char *local = g_get_charset(NULL) ? NULL : g_str_to_ascii(text, "C");
    int room = MIN(width, COLS - column);

    if (room > 0 && row >= 0 && row < LINES) {
        g_autofree char *fitted = text_fit(local ?: text, room);

        mvaddstr(row, column + (align == ALIGN_RIGHT ? room - (int)text_width(fitted) : 0), fitted);
    }
    return column + width + 1;
}

static void put_row(int row, const char *text)
{
    put(row, 0, COLS, ALIGN_LEFT, text);
}

static int least_width(const struct top_column *column)
{
    int figure = column->metric == METRIC_IPC ? IPC_WIDTH : MIN_FIGURE_WIDTH;

    return MAX(figure, (int)text_width(column->heading));
}

static void measure_line(const struct rows *rows, const struct top_line *line,
                         struct layout *layout)
{
    layout->id = MAX(layout->id, (int)strlen(show_integer(MAX(line->id, 0)).text));
    layout->name = MAX(layout->name, (int)text_width(line->name));
    for (unsigned i = 0; i < rows->column_count; i++)
        layout->figures[i] = MAX(layout->figures[i], (int)strlen(rows_shown(rows, line, i).text));
}

/* Fills `room` with columns from the first on, and returns what is left of it. */
static int fit_columns(const struct screen *screen, struct layout *layout, int room)
{
    unsigned end = screen->first_column;

    for (; end < screen->rows->column_count && layout->figures[end] < room; end++)
        room -= layout->figures[end] + 1;
    layout->end_column = end;
    return room;
}

/* Figures come first, then the trend, then long names, unless -f puts those first. The sorted
 * column is always in view. */
static void lay_out(struct screen *screen, const GPtrArray *shown, struct layout *layout)
{
    const struct rows *rows = screen->rows;

    *layout = (struct layout){.id = strlen("ID"), .name = MIN_NAME_WIDTH};
    for (unsigned i = 0; i < rows->column_count; i++)
        layout->figures[i] = least_width(&rows->columns[i]);
    for (guint i = 0; i < shown->len; i++)
        measure_line(rows, shown->pdata[i], layout);

    int least_name = screen->full_names ? layout->name : MIN_NAME_WIDTH;
    int room = COLS - layout->id - 1 - least_name - (screen->by == BY_VCPU) * (VCPU_WIDTH + 1) -
               rows->shows_caches * (CACHES_WIDTH + 1);
    int spare;

    for (screen->first_column = 0;; screen->first_column++) {
        spare = fit_columns(screen, layout, room);
        if (rows->sort < (int)layout->end_column || (int)screen->first_column >= rows->sort)
            break;
    }
    if (spare > MIN_TREND_WIDTH) {
        layout->trend =
            CLAMP(spare - 1 - (layout->name - least_name), MIN_TREND_WIDTH, TREND_LENGTH);
        spare -= layout->trend + 1;
    }
    layout->name = MIN(layout->name, least_name + MAX(spare, 0));
}

/* Bars from 0 to the line's own recent peak. */
static char *trend_text(const struct top_line *line, int width)
{
    static const char *const bars[2][8] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                           {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    const double *values = line->trend + TREND_LENGTH - width;
    GString *text = g_string_new(NULL);
    double peak = 1e-9;

    for (int i = 0; i < width; i++)
        peak = fmax(peak, values[i]);
    for (int i = 0; i < width; i++)
        g_string_append(text, isfinite(values[i])
                                  ? bars[!!g_get_charset(NULL)][lround(7 * values[i] / peak)]
                                  : " ");
    return g_string_free(text, FALSE);
}

static void draw_line(const struct screen *screen, const struct layout *layout, int row,
                      const struct top_line *line)
{
    g_autofree char *trend = trend_text(line, layout->trend);
    int at = put(row, 0, layout->id, ALIGN_RIGHT, line->id < 0 ? "" : show_integer(line->id).text);

    at = put(row, at, layout->name, ALIGN_LEFT, line->name);
    if (screen->by == BY_VCPU)
        at = put(row, at, VCPU_WIDTH, ALIGN_RIGHT,
                 line->vcpu < 0 ? "" : show_integer(line->vcpu).text);
    if (screen->rows->shows_caches)
        at = put(row, at, CACHES_WIDTH, ALIGN_RIGHT, line->caches);
    for (unsigned i = screen->first_column; i < layout->end_column; i++)
        at = put(row, at, layout->figures[i], ALIGN_RIGHT, rows_shown(screen->rows, line, i).text);
    put(row, at, layout->trend, ALIGN_LEFT, trend);
}

static int put_heading(int column, int width, enum align align, const char *text, bool sorted)
{
    attrset(sorted ? A_BOLD | A_UNDERLINE : A_REVERSE);
    return put(FIRST_LINE_ROW - 1, column, width, align, text);
}

static void draw_headings(const struct screen *screen, const struct layout *layout)
{
    const struct rows *rows = screen->rows;

    mvhline(FIRST_LINE_ROW - 1, 0, ' ' | A_REVERSE, COLS);

    int at = put_heading(0, layout->id, ALIGN_RIGHT, "ID", rows->sort == SORT_BY_ID);

    at = put_heading(at, layout->name, ALIGN_LEFT, "NAME", rows->sort == SORT_BY_NAME);
    if (screen->by == BY_VCPU)
        at = put_heading(at, VCPU_WIDTH, ALIGN_RIGHT, "VCPU", false);
    if (rows->shows_caches)
        at = put_heading(at, CACHES_WIDTH, ALIGN_RIGHT, "LLC", false);
    for (unsigned i = screen->first_column; i < layout->end_column; i++)
        at = put_heading(at, layout->figures[i], ALIGN_RIGHT, rows->columns[i].heading,
                         rows->sort == (int)i);
    put_heading(at, layout->trend, ALIGN_LEFT, "TREND", false);
    attrset(A_NORMAL);
}

static const char *sort_heading(const struct rows *rows)
{
    if (rows->sort >= 0)
        return rows->columns[rows->sort].heading;
    return rows->sort == SORT_BY_ID ? "ID" : "NAME";
}

static void draw_status(const struct screen *screen, const struct layout *layout, int count,
                        int total)
{
    const struct rows *rows = screen->rows;
    g_autoptr(GString) status = g_string_new(screen->paused ? "PAUSED. " : NULL);

    if (count < total)
        g_string_append_printf(status, "%d-%d of ", screen->first_line + 1,
                               screen->first_line + count);
    g_string_append_printf(status, "%d %s%s over %.2f s, sorted by %s%s", total,
                           screen->by == BY_VCPU ? "vCPU" : "domain", total == 1 ? "" : "s",
                           rows->elapsed_ns / 1e9, sort_heading(rows),
                           rows->reversed ? ", reversed" : "");
    if (layout->end_column - screen->first_column < rows->column_count)
        g_string_append(status, "; < > for more columns");
    put_row(HEADING_ROWS, status->str);
}

static void draw_rows(struct screen *screen)
{
    struct rows *rows = screen->rows;
    g_autoptr(GPtrArray) lines = place_cursor(screen);
    int total = lines->len, count = MIN(total, page_rows());
    struct layout layout;

    screen->first_line =
        CLAMP(screen->first_line, screen->cursor - page_rows() + 1, screen->cursor);
    screen->first_line = CLAMP(screen->first_line, 0, total - count);
    g_ptr_array_remove_range(lines, 0, screen->first_line);
    g_ptr_array_set_size(lines, count);
    g_ptr_array_add(lines, &rows->idle);
    g_ptr_array_add(lines, &rows->host);
    lay_out(screen, lines, &layout);
    draw_status(screen, &layout, count, total);
    draw_headings(screen, &layout);
    for (guint i = 0; i < lines->len; i++) {
        attrset(lines->pdata[i] == &rows->host ? A_BOLD : A_NORMAL);
        draw_line(screen, &layout, FIRST_LINE_ROW + i, lines->pdata[i]);
    }
    attrset(A_NORMAL);
    if (total)
        mvchgat(FIRST_LINE_ROW + screen->cursor - screen->first_line, 0, -1, A_REVERSE, 0, NULL);
}

/* Fills the screen but for its last row, which gets `foot`. Brings `first` back into range. */
static void draw_page(char *const *lines, int count, int *first, const char *foot)
{
    *first = CLAMP(*first, 0, MAX(count - LINES + 1, 0));
    for (int row = 0; row < LINES - 1 && *first + row < count; row++)
        put_row(row, lines[*first + row]);
    put_row(LINES - 1, foot);
}

static void draw_detail(struct screen *screen)
{
    g_autoptr(GString) foot = g_string_new(screen->paused ? "PAUSED.   " : NULL);

    if (screen->detail_update != screen->rows->updates)
        update_detail(screen);

    int count = g_strv_length(screen->detail);

    if (screen->detail_gone)
        g_string_append(foot, "This domain has gone.   ");
    g_string_append(foot, "Esc back   q quit   h help   p pause");
    if (count >= LINES)
        g_string_append(foot, "   Up, Down scroll");
    draw_page(screen->detail, count, &screen->first_detail_line, foot->str);
}

static void draw_help(struct screen *screen)
{
    const struct rows *rows = screen->rows;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < G_N_ELEMENTS(key_help); i++)
        g_ptr_array_add(lines, g_strdup(key_help[i]));
    if (rows->shows_caches)
        g_ptr_array_add(
            lines,
            g_strdup_printf("%-13s %s", "LLC",
                            "the last-level caches that it ran on; * if many, or if it moved"));
    for (unsigned i = 0; i < rows->column_count; i++)
        g_ptr_array_add(
            lines, g_strdup_printf("%-13s %s", rows->columns[i].heading, rows->columns[i].meaning));
    g_ptr_array_add(lines, g_strdup_printf("%-13s recent %s, scaled from 0 to this row's own peak",
                                           "TREND", rows->columns[rows->trend_column].heading));
    draw_page((char **)lines->pdata, lines->len, &screen->first_help_line,
              "Press any key to go back");
}

static void replace_row(int row, const char *text)
{
    if (move(row, 0) == OK)
        clrtoeol();
    put_row(row, text);
}

void screen_draw(struct screen *screen, const char *heading, const char *note)
{
    g_auto(GStrv) headings = g_strsplit(heading, "\n", HEADING_ROWS);

    erase();
    if (screen->helping || screen->detail) {
        if (screen->helping)
            draw_help(screen);
        else
            draw_detail(screen);
        refresh();
        return;
    }
    for (int row = 0; headings[row]; row++)
        put_row(row, headings[row]);
    if (screen->rows->updates)
        draw_rows(screen);
    else
        put_row(HEADING_ROWS, screen->paused ? "PAUSED." : "Measuring the first interval...");
    if (note) {
        /* What led to it may have printed on the terminal too. */
        clearok(curscr, TRUE);
        replace_row(HEADING_ROWS, note);
    }
    if (LINES > FIRST_LINE_ROW + FOOT_ROWS)
        replace_row(LINES - 1,
                    "q quit   h help   Enter open   < > sort   r reverse   v vCPUs   p pause");
    refresh();
}
