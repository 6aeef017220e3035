//! Packages in CPython, under the server.

use super::{Response, Server, send, site};
use crate::packages::with_packages;

fn start(files: &[(&str, &str)], workers: &str) -> Server {
    Server::launch_as(
        with_packages(),
        &site(files),
        "server",
        &["serve", "--listen", "127.0.0.1:0", "--workers", workers],
    )
}

#[test]
#[ignore = "needs CPython, pandas and matplotlib; .ci/run fetches them"]
fn several_workers_draw_charts() {
    let server = start(&[("chart.php", include_str!("../../../../../examples/packages/chart.php"))], "2");
    let asked = [(0, "bun,cake,pie,tea"), (500, "cake,pie"), (1000, "cake"), (200, "cake,pie,tea")];
    for (stream, items) in
        asked.map(|(least, items)| (send(&server.address, &format!("GET /chart.php?least={least}"), &[], ""), items))
    {
        let response = Response::read(stream);
        assert_eq!((response.status, response.header("X-Items")), (200, Some(items)), "{response:?}");
        assert!(response.body.contains("PNG\r\n") && response.body.contains("IEND"));
    }
}

#[test]
#[ignore = "needs CPython and numpy; .ci/run fetches them"]
fn a_proxy_that_outlives_its_request_raises_an_error() {
    let lasting = "import numpy\ndef double(n): return 2 * n\nown = numpy.vectorize(double)\nkept = []";
    let page = "<?php $lasting = import_py_mod('lasting');
        echo $lasting->own(py_list([1]));
        foreach ($lasting->kept as $earlier) {
            try { $earlier(1); } catch (Python\\ReferenceError $error) { echo ' ', $error->getMessage(); }
        }
        $lasting->kept->append($now = Python\\numpy\\vectorize(fn ($n) => $n + (int) $_GET['n']));
        echo ' ', $now(1);";
    let server = start(&[("lasting.py", lasting), ("index.php", page)], "1");
    assert_eq!(server.page("/?n=1"), "[2] 2");
    assert_eq!(server.page("/?n=5"), "[2] CPython has used an object of a request that has ended 6");
}
