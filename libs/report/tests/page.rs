//! Pages keep text as text, and stay small.

use ssdwall_output::{Folder, REPORT_FILE, Results};
use ssdwall_report::{Axis, Cell, Chart, Page, Series};

fn html(page: &Page) -> String {
    let dir = tempfile::tempdir().unwrap();
    let out = Folder::claim(dir.path(), Results::Lab, &[REPORT_FILE], &[]).unwrap();
    std::fs::read_to_string(page.write(&out).unwrap()).unwrap()
}

#[test]
fn users_text_stays_text_in_pages_and_charts() {
    let name = "<script>alert(1)</script>";
    let axis = || Axis::categories(name, [name]);
    let cell = Cell {
        column: 0,
        row: 0,
        shade: 1.0,
        text: name.into(),
    };
    let chart = Chart::new(name, axis(), axis()).with(Series::cells([cell]).label(name));
    let mut page = Page::new(name);
    page.finding(name).table([name], [[name]]).charts([chart]);
    let html = html(&page);
    assert!(html.contains("&lt;script&gt;") && !html.contains("<script"));
}

#[test]
fn a_million_points_make_a_small_page_and_keep_their_peak() {
    let points = (0..1_000_000).map(|x| (f64::from(x), if x == 54321 { 9000.0 } else { 1.0 }));
    let chart = Chart::new("long", Axis::linear("x"), Axis::linear("y")).with(Series::line(points));
    let html = html(Page::new("long").charts([chart]));
    assert!(html.len() < 60_000 && html.contains("\n8000\n"));
}

#[test]
fn charts_with_nothing_to_show_are_still_drawn() {
    let data: [&[(f64, f64)]; 4] = [
        &[],
        &[(0.0, 0.0)],
        &[(1.0, f64::NAN)],
        &[(1.0, 3e18), (2.0, 3e18)],
    ];
    let charts = data.map(|points| {
        let line = Series::line(points.iter().copied()).dotted().dashed();
        Chart::new("odd", Axis::log2("x"), Axis::linear("y")).with(line)
    });
    assert_eq!(
        html(Page::new("odd").charts(charts))
            .matches("<svg")
            .count(),
        4
    );
}

#[test]
fn control_characters_never_reach_a_figure() {
    let chart = Chart::new("a\u{1}b\u{1b}c", Axis::linear("x"), Axis::linear("y"));
    assert!(html(Page::new("odd").charts([chart])).contains("\na b c\n"));
}

#[test]
fn counts_have_three_digits_and_are_grouped() {
    let counts = [7.54, 852.4, 999.7, 7997.0, 97_656.0, 1_234_567.0].map(ssdwall_report::count);
    assert_eq!(
        counts,
        ["7.54", "852", "1,000", "8,000", "97,700", "1,230,000"]
    );
}
