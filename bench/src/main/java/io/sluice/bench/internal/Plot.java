package io.sluice.bench.internal;

import java.awt.BasicStroke;
import java.awt.Color;
import java.awt.Font;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.text.DecimalFormatSymbols;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.axis.ValueAxis;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.Range;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Draws a table as lines. */
final class Plot {
    enum Scale {
        LINEAR,
        LOG_Y,
        LOG_X_AND_Y
    }

    /** Okabe and Ito's, which stay apart for the colour-blind. */
    private static final int[] COLOURS = {0x0072B2, 0xD55E00, 0x009E73, 0xCC79A7, 0xE69F00, 0x56B4E9};

    private Plot() {}

    static void draw(Table table, String column, Scale scale, Path file) throws IOException {
        System.setProperty("java.awt.headless", "true");
        Map<Object, XYSeries> lines = new LinkedHashMap<>();
        for (List<Object> row : table.rows()) {
            lines.computeIfAbsent(row.get(0), name -> new XYSeries(name.toString()))
                    .add((Number) row.get(1), (Number) row.get(table.columns().indexOf(column)));
        }
        XYSeriesCollection points = new XYSeriesCollection();
        XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer();
        for (XYSeries line : lines.values()) {
            renderer.setSeriesPaint(
                    points.getSeriesCount(), new Color(COLOURS[points.getSeriesCount() % COLOURS.length]));
            renderer.setSeriesStroke(points.getSeriesCount(), new BasicStroke(2));
            points.addSeries(line);
        }
        ValueAxis x = axis(table.columns().get(1), scale == Scale.LOG_X_AND_Y, points.getDomainBounds(false));
        if (scale != Scale.LOG_X_AND_Y) {
            x.setStandardTickUnits(NumberAxis.createIntegerTickUnits(Locale.ROOT));
        }
        XYPlot plot =
                new XYPlot(points, x, axis(column, scale != Scale.LINEAR, points.getRangeBounds(false)), renderer);
        plot.setDomainGridlinePaint(Color.LIGHT_GRAY);
        plot.setRangeGridlinePaint(Color.LIGHT_GRAY);
        JFreeChart chart = new JFreeChart(table.title(), new Font(Font.SANS_SERIF, Font.BOLD, 13), plot, true);
        chart.setBackgroundPaint(Color.WHITE);
        chart.setPadding(new org.jfree.chart.ui.RectangleInsets(4, 4, 4, 28));
        ChartUtils.saveChartAsPNG(file.toFile(), chart, 600, 380);
    }

    private static ValueAxis axis(String label, boolean logarithmic, Range values) {
        if (!logarithmic) {
            NumberAxis axis = new NumberAxis(label);
            axis.setRange(0, values.getUpperBound() * 1.1);
            return axis;
        }
        LogAxis axis = new LogAxis(label);
        axis.setRange(
                Math.pow(10, Math.floor(Math.log10(values.getLowerBound()))) / 1.1,
                Math.pow(10, Math.ceil(Math.log10(values.getUpperBound()))) * 1.1);
        axis.setTickUnit(new NumberTickUnit(
                1, new DecimalFormat("#,##0.###", DecimalFormatSymbols.getInstance(Locale.ROOT)), 9));
        axis.setNumberFormatOverride(new DecimalFormat("#,##0.###", DecimalFormatSymbols.getInstance(Locale.ROOT)));
        axis.setMinorTickMarksVisible(true);
        return axis;
    }
}
